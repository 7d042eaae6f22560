# @package _global_
# CPDE, Table 5, on a small video set: + ER.
defaults:
  - override /dataset: actions41
head:
  er:
    weight: 0.02 # with 20 training classes, the paper's 0.1 costs 1.5 points on validation
