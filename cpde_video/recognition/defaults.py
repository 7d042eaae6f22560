"""Defaults that the commands show in `--help`, which must not wait for torch."""

DEFAULT_MODEL = "xclip"

# Clips given to `predict` are mostly of taught classes.
PREDICT_THRESHOLD = 0.03
