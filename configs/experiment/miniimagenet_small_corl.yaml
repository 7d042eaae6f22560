# @package _global_
# CORL on miniImageNet at 48 pixels, with a narrow backbone and a 3×3 map, which 2 cores can train.
defaults: [cub_small_corl, _self_]
data:
  standard: miniimagenet
image:
  size: 48
  stored_size: 55
train:
  epochs: 14
  validation:
    every: 2
