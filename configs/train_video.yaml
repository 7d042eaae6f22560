defaults:
  - head: cpde
  - train: sgd
  - hardware: auto
  - _self_
  - dataset: null
  - experiment: null

store: ???
out: ???
seed: 0
backbone: resnet50 # a preset, a timm model or a weights folder
frozen: false # compute frame features once, and train only the heads
crop: centre # as in the paper; or, for a frozen backbone, motion
temporal:
  kind: lstm # or residual, which adds to the pretrained embedding
  units: 512
  readout: mean # of the LSTM's states; or last
augment: # the same for all frames of a clip
  smallest_area: 0.6
  flip: true
  brightness: 0.2
train:
  epochs: 23
  batch_size: 32
  milestones: [2, 19]
