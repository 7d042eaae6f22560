# @package _global_
# CPDE, Table 5, at a small size: + ER.
defaults:
  - override /dataset: cub_small
method:
  head:
    er: # the least harmful of the settings tried on the validation classes
      reduce: 0.1
      warmup_epochs: 16
