# @package _global_
# CPDE, Table 4: cosine classifier. Evaluate with protocol=cub_100way.
defaults: [cub_cosine, _self_]
data:
  standard: halves
network:
  name: resnet10
