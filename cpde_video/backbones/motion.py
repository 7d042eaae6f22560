"""Measures of motion that a network puts beside its own features."""

import math

import torch.nn.functional as F
from torch import Tensor

_GREY_SIDE = 112


def grey_levels(clips: Tensor) -> Tensor:
    """[B, T, 3, size, size] in 0..255 → [B, T, 112, 112] in 0..1."""
    return F.interpolate(clips.float().mean(2) / 255, _GREY_SIDE, mode="bilinear")


def motion_level(grey: Tensor) -> Tensor:
    """[B, T, 1]: how far the twentieth of a frame that changes most is from its mean over time, less noise."""
    cells = F.avg_pool2d(grey, 4).flatten(2)
    cells = cells - cells.mean(1, keepdim=True)
    ranked = (cells - cells.mean(2, keepdim=True)).abs().sort(2).values
    peak, noise = ranked[..., -(ranked.shape[2] // 20) :].mean(2), ranked[..., ranked.shape[2] // 2]
    return (peak - 2 * noise)[..., None]


def moving_tokens(patches: Tensor) -> Tensor:
    """Patch tokens [B, T, P, C] less their mean over time, so that the scene cancels place by place."""
    tokens = F.layer_norm(patches.float(), patches.shape[-1:])
    return tokens - tokens.mean(1, keepdim=True)


def moved(tokens: Tensor, grey: Tensor) -> Tensor:
    """[B, T, C]: the mean of `moving_tokens`, each weighted by how far its pixels are from the median frame's."""
    median = grey.sort(1).values[:, (grey.shape[1] - 1) // 2, None]
    weights = F.adaptive_avg_pool2d((grey - median).abs(), math.isqrt(tokens.shape[2])).flatten(2)[..., None] + 1e-5
    return (weights * tokens).sum(2) / weights.sum(2)


def rise(tokens: Tensor) -> Tensor:
    """[B, T, C]: whether each channel of `moving_tokens` turns up a row lower or higher in the next frame.

    It is Hassenstein and Reichardt's motion detector, on features instead of brightness.
    """
    rows = tokens.unflatten(2, (math.isqrt(tokens.shape[2]), -1))
    now, then = rows[:, :-1], rows[:, 1:]
    steps = (now[:, :, :-1] * then[:, :, 1:] - now[:, :, 1:] * then[:, :, :-1]).mean((2, 3))
    steps = F.pad(steps / (tokens.square().mean((1, 2, 3))[:, None, None] + 1e-6), (0, 0, 1, 1))
    # Each step is shared by the two frames that it lies between.
    return (steps[:, 1:] + steps[:, :-1]) / 2
