# @package _global_
# CPDE on a frozen X-CLIP, as a correction to its embedding. The untrained start competes too.
backbone: xclip
crop: motion
frozen: true
temporal:
  kind: residual
head:
  temperature: 10.0
train:
  epochs: 8
  schedule: cosine
  validation:
    classifier: ridge
    start_competes: true
