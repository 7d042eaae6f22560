# Needs `pip install mlflow`.
mlflow:
  _target_: lightning.pytorch.loggers.MLFlowLogger
  tracking_uri: ${oc.env:MLFLOW_TRACKING_URI,"sqlite:///mlflow.db"}
  experiment_name: cpde
  run_name: ${out}
