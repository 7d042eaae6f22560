# @package _global_
# CPDE, Table 5, Kinetics: + ER.
defaults:
  - override /head: cpde
