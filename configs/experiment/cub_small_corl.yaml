# @package _global_
# CORL on half of CUB, with a narrow backbone and a 4×4 map, which 2 cores can train.
defaults:
  - override /method: corl
method:
  components: 96
  maps: 384
  hidden: 256
  # On the validation classes, starting at epoch 0 with a weight of 1 costs 6 points.
  start_epoch: 12
  cluster: 0.3
image:
  size: 64
  stored_size: 73
  centre_crop: 0.875
network:
  channels: [16, 32, 64, 128]
train:
  epochs: 20
  validation:
    every: 4
