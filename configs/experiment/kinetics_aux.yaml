# @package _global_
# CPDE, Table 5, Kinetics: + auxiliary terms.
defaults:
  - override /head: auxiliary
