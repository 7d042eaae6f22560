# @package _global_
# CPDE, Table 5, at a small size: + ER.
defaults:
  - override /dataset: cub_small
method:
  head:
    er: # gentle, as it starts with the first epoch
      reduce: 0.1
      warmup_epochs: 16
