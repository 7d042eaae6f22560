defaults:
  - _self_
  - protocol: images

model: ??? # a training run
data:
  root: ???
  splits: null # null takes the run's own split if its classes are there
  standard: null
  seed: 0
device: auto
