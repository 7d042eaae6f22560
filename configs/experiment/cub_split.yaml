# @package _global_
# CPDE, Table 5, CUB: + split.
defaults:
  - override /dataset: cub
  - override /head@method.head: auxiliary
