# @package _global_
# CPDE, Table 5, at a small size: + ER.
defaults:
  - override /dataset: cub_small
