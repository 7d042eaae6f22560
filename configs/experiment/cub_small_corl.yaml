# @package _global_
# CORL on half of CUB, with a narrow backbone and a 4×4 map, which 2 cores can train.
defaults:
  - override /method: corl
method:
  components: 256
  maps: 384
  hidden: 256
image:
  size: 64
  stored_size: 73
  centre_crop: 0.875
network:
  channels: [16, 32, 64, 128]
train:
  epochs: 48
  precision: mixed
  validation:
    every: 4
