# @package _global_
# CPDE on HMDB51, which the paper does not cover. Kinetics' recipe, untuned.
defaults: [kinetics_cpde, _self_]
