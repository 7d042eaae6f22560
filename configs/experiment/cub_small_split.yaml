# @package _global_
# CPDE, Table 5, at a small size: + split.
defaults:
  - override /dataset: cub_small
  - override /head@method.head: auxiliary
