"""Pretrained networks, one file for each family, and where their weights come from."""
