# @package _global_
# CPDE, Table 5, miniImageNet: + split.
defaults:
  - override /dataset: miniimagenet
  - override /head@method.head: auxiliary
