# @package _global_
# CPDE, Table 5, at a small size: + ER, from half way.
defaults:
  - override /dataset: cub_small
method:
  head:
    er: # chosen on the validation classes: it helps once the primitives have formed, if it reduces little
      weight: 0.3
      reduce: 0.05
      start_epoch: ${half:${train.epochs}}
