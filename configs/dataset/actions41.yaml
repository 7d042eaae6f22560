# @package _global_
# For a few hundred training clips: a frozen backbone, and more steps at the first learning rate.
frozen: true
train:
  epochs: 12
  milestones: [9]
