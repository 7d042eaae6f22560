# @package _global_
# CPDE on a frozen SigLIP, as a correction to its embedding. The untrained start competes too.
backbone: siglip
frozen: true
temporal:
  kind: residual
head:
  temperature: 10.0
train:
  epochs: 8
  schedule: cosine
  validation:
    classifier: auto
    start_competes: true
