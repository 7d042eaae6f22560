# @package _global_
# CPDE on CUB, with ER as printed.
defaults:
  - override /dataset: cub
  - override /head@method.head: printed
