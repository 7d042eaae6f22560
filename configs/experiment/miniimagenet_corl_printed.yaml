# @package _global_
# CORL as its paper describes it, trained whole from the first epoch.
defaults: [miniimagenet_corl, _self_]
method:
  literal: true
  start_epoch: 0
