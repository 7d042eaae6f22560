# @package _global_
# CPDE, Table 5, Kinetics: cosine classifier.
defaults:
  - override /head: cosine
