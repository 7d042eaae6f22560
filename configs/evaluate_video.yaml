defaults:
  - protocol: episodes
  - _self_

model: ??? # a preset, a timm model, a weights folder or a run
store: ???
names: false # class names as evidence (xclip, siglip); a protocol of its own
unlabelled: false # first adapt the model to the split's clips, as `learn --unlabelled` does; likewise
pooling: statistics # mean gives the plain, untrained backbone
crop: null # motion or centre; null takes the model's own, which is centre for pooling=mean and the papers' runs
separate_groups: false # keep a source video from being both support and query
device: auto
precision: auto # or float32, bfloat16, int8
