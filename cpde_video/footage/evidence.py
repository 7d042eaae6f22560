"""What a model says of each step, before the steps are joined into segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from cpde_video.footage.settings import SCAN_THRESHOLD

# "None" gains 0 at the default threshold, and this for each standard deviation by which the threshold is higher.
GAIN_PER_DEVIATION = 0.2
NEUTRAL_DEVIATION = float(torch.special.ndtri(torch.tensor(SCAN_THRESHOLD)))


@dataclass(frozen=True)
class Evidence:
    """For N consecutive steps and C actions."""

    first_step: int
    scores: Tensor  # [N, C]: about the probability of each action
    gains: Tensor  # [N, C]: by how much each beats "none" at the default threshold
    continuity: Tensor  # [N]: from near 0 after a cut, where labels change most readily, to 1

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        scores, gains = torch.cat([part.scores for part in parts]), torch.cat([part.gains for part in parts])
        return cls(parts[0].first_step, scores, gains, torch.cat([part.continuity for part in parts]))


def gain_of_none(threshold: float) -> float:
    """It always loses at a threshold of 0, and always wins at 1."""
    deviation = float(torch.special.ndtri(torch.tensor(float(threshold))).clamp(-1e4, 1e4))
    return GAIN_PER_DEVIATION * (deviation - NEUTRAL_DEVIATION)
