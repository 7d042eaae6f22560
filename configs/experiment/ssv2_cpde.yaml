# @package _global_
# CPDE on Something-Something, which the paper does not cover. A flip would turn "left to right" into its opposite.
defaults: [kinetics_cpde, _self_]
augment:
  flip: false
