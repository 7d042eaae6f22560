"""Defaults that the commands show in `--help`, which must not wait for torch."""

from numbers import Real

from cpde_core.errors import CpdeError

DEFAULT_MODEL = "xclip"

# Clips given to `predict` are mostly of taught classes, while much of a long video is not.
PREDICT_THRESHOLD = 0.03
SCAN_THRESHOLD = 0.13


def check_threshold(threshold: object) -> None:
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise CpdeError(f"The threshold is a share from 0 (label everything) to 1, not {threshold!r}.")
