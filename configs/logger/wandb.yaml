# Needs `pip install wandb`. It sends the run's settings and metrics to Weights & Biases.
wandb:
  _target_: lightning.pytorch.loggers.WandbLogger
  save_dir: ${out}
  project: cpde
  name: ${out}
  offline: false
