# @package _global_
# CPDE, Table 4. Evaluate with protocol=cub_100way.
defaults: [cub_cpde, _self_]
data:
  standard: halves
network:
  name: resnet10
