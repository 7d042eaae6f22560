defaults:
  - train: sgd
  - hardware: auto
  - _self_
  - method: cpde
  - dataset: null
  - experiment: null

data:
  root: ??? # the images, in any layout of docs/data.md
  splits: null # a folder of lists; null looks beside the images, then takes the standard split
  standard: null # cub, miniimagenet, tieredimagenet, cifar_fs, fc100 or halves; null makes a seeded split
  seed: 0
out: ???
seed: 0
trainval: false # also train on the validation classes, and keep the last epoch
pretrained: null # the model.safetensors of timm's ResNet of the same size, to start the backbone from
image:
  size: 84 # what the network sees
  stored_size: 96 # what is decoded once and kept
  centre_crop: 0.875 # the share of the side that evaluation sees
network:
  name: resnet10 # or resnet12, resnet18
  channels: [64, 128, 256, 512]
  drop_block: 0.0
augment:
  smallest_area: 0.5
  flip: true
  brightness: 0.2
train:
  epochs: 40
  batch_size: 64
  milestones: [30, 37]
  validation:
    queries: 15
    episodes: 2000
