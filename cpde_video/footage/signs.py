"""Signs of life in the pixels: change, which a frozen picture lacks, and contrast, which a flat one and noise lack.

Both are in levels from 0 to 255, between the mean colours of a picture's cells.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_video.footage.takes import Take, rows_at

_FINE_CELLS, _COARSE_CELLS = 28, 7
# A codec changes even a frozen picture by a few levels.
MAX_DEAD_SIGNS = (8.0, 8.0)
LIVELY = 255.0
# A picture is dead to an action if a sign is under this share of what nine in ten of its examples' steps have.
_LIVELY_SHARE, _LIVELY_QUANTILE = 0.25, 0.1


def cells_of(inputs: Tensor) -> Tensor:
    """[T, 3, size, size] → [T, 3, 28, 28]."""
    return F.adaptive_avg_pool2d(inputs.float(), _FINE_CELLS)


def signs_of(cells: Tensor) -> Tensor:
    """[T, 2]. One frame alone cannot show that it is frozen."""
    change = float((cells.amax(0) - cells.amin(0)).max()) if len(cells) > 1 else LIVELY
    coarse = F.adaptive_avg_pool2d(cells, _COARSE_CELLS).flatten(2)
    # Coarse noise has some contrast in each frame, but it does not last.
    contrast = coarse.std(2).amax(1).minimum(coarse.mean(0).std(1).max())
    return torch.stack([torch.full_like(contrast, change), contrast], 1)


def least_signs(signs: Tensor) -> Tensor:
    """[2]: what an action needs, from the `signs` [n, 2] of its examples."""
    change, contrast = (_LIVELY_SHARE * signs.quantile(_LIVELY_QUANTILE, 0)).tolist()
    most_change, most_contrast = MAX_DEAD_SIGNS
    # Someone who hardly moves in the examples may not move at all next time.
    return torch.tensor([most_change if change >= most_change else 0, min(contrast, most_contrast)])


def is_dead(take: Take, rows: range, least: Tensor) -> Tensor:
    """[rows, C], for `least` [C, 2]. The step before counts too, for the sake of a last frame that is alone."""
    signs = rows_at(take.signs, torch.arange(rows.start - 1, rows.stop).clamp_min(0))
    return (signs[1:].minimum(signs[:-1])[:, None] < least).any(2)
