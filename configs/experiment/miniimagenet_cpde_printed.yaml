# @package _global_
# CPDE on miniImageNet, with ER as printed, and images that are not enlarged from a smaller store.
defaults:
  - override /dataset: miniimagenet
  - override /head@method.head: printed
image:
  stored_size: 256
