# @package _global_
# CORL on miniImageNet.
defaults:
  - override /method: corl
data:
  standard: miniimagenet
