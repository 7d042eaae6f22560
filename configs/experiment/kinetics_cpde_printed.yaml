# @package _global_
# CPDE on Kinetics, with ER as printed.
defaults:
  - override /head: printed
