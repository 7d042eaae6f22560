# @package _global_
# CORL on tieredImageNet.
defaults:
  - override /method: corl
data:
  standard: tieredimagenet
