# @package _global_
# CPDE, Table 5, CUB: + auxiliary terms.
defaults:
  - override /dataset: cub
  - override /head@method.head: auxiliary
method:
  split:
    weight: 0.0
