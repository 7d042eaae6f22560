# @package _global_
# CPDE, Table 5, at a small size: + auxiliary terms.
defaults:
  - override /dataset: cub_small
  - override /head@method.head: auxiliary
method:
  split:
    weight: 0.0
