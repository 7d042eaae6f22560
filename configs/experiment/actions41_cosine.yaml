# @package _global_
# CPDE, Table 5, on a small video set: cosine classifier.
defaults:
  - override /dataset: actions41
  - override /head: cosine
