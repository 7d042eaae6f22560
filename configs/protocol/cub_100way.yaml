# @package _global_
# CPDE, Table 4.
defaults: [images, _self_]
way: 100
shots: [1, 2, 5]
top_k: 5
episodes: 600
