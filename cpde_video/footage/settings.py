"""The settings of a scan. Commands show and check them before they wait for torch."""

import math
from numbers import Real

from cpde_core.errors import CpdeError

STEPS_PER_SECOND = 4
# Higher than `predict`'s, as much of a long video is of no taught class.
SCAN_THRESHOLD = 0.13


def check_threshold(threshold: object) -> None:
    if not is_within(threshold, 0, 1):
        raise CpdeError(f"The threshold is a share from 0 (label everything) to 1, not {threshold!r}.")


def check_scan(
    threshold: object = SCAN_THRESHOLD,
    window_seconds: object = None,
    shortest_seconds: object = 0,
    bridge_seconds: object = 0,
) -> None:
    check_threshold(threshold)
    if window_seconds is not None and not is_within(window_seconds, 0.1, 3600):
        raise CpdeError(f"The window must be from 0.1 to 3600 seconds, not {window_seconds!r}.")
    for name, seconds in (("shortest duration", shortest_seconds), ("gap to bridge", bridge_seconds)):
        if not is_within(seconds, 0, math.inf):
            raise CpdeError(f"The {name} must be 0 seconds or more, not {seconds!r}.")


def is_within(value: object, least: float, most: float) -> bool:
    return isinstance(value, Real) and least <= float(value) <= most
