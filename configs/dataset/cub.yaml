# @package _global_
# CPDE's settings for CUB.
data:
  standard: cub
image:
  size: 224
  stored_size: 256
network:
  name: resnet18
train:
  epochs: 57
  milestones: [30, 40]
