# @package _global_
# CPDE's settings for miniImageNet.
data:
  standard: miniimagenet
image:
  size: 224
  stored_size: 128
network:
  name: resnet10
train:
  epochs: 40
  milestones: [30, 37]
