"""What a model says of each step, before the steps are joined into segments."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from cpde_video.footage.settings import SCAN_THRESHOLD

# "None" gains 0 at the default threshold, and this for each standard deviation by which the threshold is higher.
GAIN_PER_DEVIATION = 0.2
NEUTRAL_DEVIATION = float(torch.special.ndtri(torch.tensor(SCAN_THRESHOLD)))
# What an action gains where it is ruled out. Only a threshold of 0 overrules it.
VETO_GAIN = -2.0


@dataclass(frozen=True)
class Evidence:
    """For N consecutive steps and C actions."""

    first_step: int
    scores: Tensor  # [N, C]: about the probability of each action
    gains: Tensor  # [N, C]: by how much each beats "none" at the default threshold
    continuity: Tensor  # [N]: from near 0 after a cut, where labels change most readily, to 1
    foreign_steps: int = 0  # how many show a scene that the marks say nothing of

    @classmethod
    def joined(cls, parts: Iterable[Self], first_step: int, steps: int, actions: int) -> Self:
        """Room is made first: small parts kept among a scan's large temporaries would stop those being given back."""
        scores, gains, continuity = torch.empty(steps, actions), torch.empty(steps, actions), torch.empty(steps)
        foreign_steps = 0
        for part in parts:
            rows = slice(start := part.first_step - first_step, start + len(part.scores))
            scores[rows], gains[rows], continuity[rows] = part.scores, part.gains, part.continuity
            foreign_steps += part.foreign_steps
        return cls(first_step, scores, gains, continuity, foreign_steps)


def gain_of_none(threshold: float) -> float:
    """It always loses at a threshold of 0, and always wins at 1."""
    deviation = float(torch.special.ndtri(torch.tensor(float(threshold))).clamp(-1e4, 1e4))
    return GAIN_PER_DEVIATION * (deviation - NEUTRAL_DEVIATION)
