# @package _global_
# CPDE, Table 5, CUB: + ER.
defaults:
  - override /dataset: cub
