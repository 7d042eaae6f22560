# @package _global_
# CORL on CIFAR-FS, enlarged to 84 pixels.
defaults:
  - override /method: corl
data:
  standard: cifar_fs
image:
  stored_size: 32
train:
  epochs: 90
