# @package _global_
# CPDE on a frozen SigLIP, as a correction to its embedding. The untrained start competes too.
backbone: siglip
frozen: true
temporal:
  kind: residual
train:
  epochs: 20
  learning_rate: 0.01
  schedule: cosine
  validation:
    start_competes: true
