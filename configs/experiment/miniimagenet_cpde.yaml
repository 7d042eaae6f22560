# @package _global_
# CPDE, Table 5, miniImageNet: + ER.
defaults:
  - override /dataset: miniimagenet
