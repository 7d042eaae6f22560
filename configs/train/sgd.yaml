# Nesterov SGD, with the paper's values.
epochs: ???
batch_size: ??? # over all devices together
optimizer: sgd # or adamw, which wants a lower rate
learning_rate: 0.01
momentum: 0.9 # for adamw, β1
weight_decay: 0.0005
schedule: steps # or cosine
milestones: [] # the rate drops to a tenth after each of these epochs
precision: gpu_mixed # mixed also uses bfloat16 on CPUs that have it; float32 never does
episodic: null # see episodic.yaml
validation: # the epoch that does best on these episodes is kept
  way: 5
  shot: 1
  queries: 1
  episodes: 5000
  classifier: prototype
  every: 1 # epochs
  start_competes: false # whether the untrained model may be kept
