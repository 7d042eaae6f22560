"""Hydra configs, installed as `cpde_configs`."""
