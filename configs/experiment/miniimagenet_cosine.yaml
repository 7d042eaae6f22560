# @package _global_
# CPDE, Table 5, miniImageNet: cosine classifier.
defaults:
  - override /dataset: miniimagenet
  - override /head@method.head: cosine
method:
  split:
    weight: 0.0
  rotation:
    weight: 0.0
