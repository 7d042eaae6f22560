# @package _global_
defaults: [episodes, _self_]
queries: 15
