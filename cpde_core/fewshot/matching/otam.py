"""Ordered temporal alignment: OTAM (Cao et al., CVPR 2020)."""

import torch
from torch import Tensor

_SMOOTHING = 0.1


def otam(distances: Tensor) -> Tensor:
    """−λ·log Σ_paths exp(−cost / λ), with each clip in turn as the one whose every frame is matched."""
    return _aligned(distances) + _aligned(distances.transpose(0, 1))


def _aligned(distances: Tensor) -> Tensor:
    """A path takes one row for each column. It starts and ends in any row, and stays or goes down by one."""
    gains = -distances / _SMOOTHING
    totals = gains[:, 0]
    for column in gains.unbind(1)[1:]:
        totals = column + torch.cat([totals[:1], torch.logaddexp(totals[1:], totals[:-1])])
    return -_SMOOTHING * totals.logsumexp(0)
