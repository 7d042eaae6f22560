# @package _global_
# CPDE, Table 5, CUB: cosine classifier.
defaults:
  - override /dataset: cub
  - override /head@method.head: cosine
method:
  split:
    weight: 0.0
  rotation:
    weight: 0.0
