"""Training and evaluation on a frame store."""
