"""Pictures with their times: what decoding gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Frames:
    """Frames taken from one video."""

    pixels: Sequence[np.ndarray]  # each uint8 [H, W, 3], RGB, upright
    seconds: float | None = None  # the length of what they were taken from
    pixel_aspect: float = 1.0  # how much wider than high a pixel is shown
    times: Sequence[float] | None = None  # when each comes on show, in seconds of a player's clock


@dataclass(frozen=True)
class GridFrame:
    """The picture on show at (step + ½) × the length of a step."""

    step: int
    pixels: np.ndarray  # uint8 [H, W, 3], RGB, upright, with square pixels
