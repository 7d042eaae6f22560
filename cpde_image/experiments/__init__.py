"""Training and evaluation on images."""
