# @package _global_
# CPDE, Table 5, miniImageNet: + auxiliary terms.
defaults:
  - override /dataset: miniimagenet
  - override /head@method.head: auxiliary
method:
  split:
    weight: 0.0
