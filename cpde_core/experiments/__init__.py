"""What both pipelines do with a model: evaluation by a protocol, and the papers' figures."""
