# @package _global_
# An ablation of CORL.
defaults: [cub_small_corl, _self_]
method:
  maps: 0
