# @package _global_
# Half of CUB at 64 pixels, which 2 cores can train.
image:
  size: 64
  stored_size: 73
method:
  self_supervised_share: 0.5
train:
  epochs: 48
  learning_rate: 0.03
  milestones: [34, 43]
  precision: mixed
  validation:
    every: 4
