# @package _global_
# An ablation of CORL.
defaults: [miniimagenet_small_corl, _self_]
method:
  components: 0
