# @package _global_
# CORL on FC100, enlarged to 84 pixels.
defaults:
  - override /method: corl
data:
  standard: fc100
image:
  stored_size: 32
train:
  epochs: 90
