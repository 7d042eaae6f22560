# @package _global_
# CPDE, Table 5, at a small size: cosine classifier.
defaults:
  - override /dataset: cub_small
  - override /head@method.head: cosine
method:
  split:
    weight: 0.0
  rotation:
    weight: 0.0
