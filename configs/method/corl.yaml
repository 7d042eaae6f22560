# @package _global_
method:
  name: corl
  components: 512 # 0 gives the plain baseline
  maps: 2048 # 0 switches the map dictionary off
  attention: true
  cluster: 1.0 # 0 switches the loss off
  sparse: 0.5 # likewise
  hidden: 512 # units of each two-layer classifier
  start_epoch: ${half:${train.epochs}} # the backbone trains alone until k-means starts the dictionaries
  dropout: 0.5 # of Φ, before its own classifier
  literal: false # raw cosines, and one classifier on the embedding [flatten(Φ); avgpool(F)], as the paper describes
image:
  size: 84
  stored_size: 84
  centre_crop: 1.0
network:
  name: resnet12
  channels: [64, 160, 320, 640]
  drop_block: 0.1
train:
  epochs: 100
  learning_rate: 0.05
  schedule: cosine
  validation:
    classifier: logistic
    episodes: 600
