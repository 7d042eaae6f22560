# @package _global_
# CPDE on half of CUB at a small size, with ER as printed.
defaults:
  - override /dataset: cub_small
  - override /head@method.head: printed
