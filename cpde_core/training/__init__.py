"""The one training loop. A pipeline brings a `Method` and its `Examples`, and calls `loop.train`."""
