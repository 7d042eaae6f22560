"""The window about a step, as four views of the frames' features.

With x_t a frame's features on the principal axes of the user's own footage, and the window cut into five bins:

    appearance   the mean of x over the middle quarter
    novelty      appearance, less the mean over the last 16 s
    order        each bin's mean, less the window's
    motion       each bin's mean of log ‖x_t − x_t−1‖²
"""

import itertools
from dataclasses import dataclass
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_video.footage.marked import tempo
from cpde_video.footage.takes import Rows, rows_at

_COMPONENTS = 48
# Steps from a window's centre to the edges of its bins, at a tempo of 1.
_REACHES = (1, 4, 12)
_MEMORY_STEPS = 64
_VIEW_WEIGHTS = (0.3, 0.15, 0.3, 0.15)
# A frame's squared distance from the axes, against the taught variance and its own squared length. It is foreign
# if it passes both. With X-CLIP, another day or a dimmer light stays under 0.45 of the second.
_FOREIGN_VARIANCES, _FOREIGN_SHARE = 0.7, 0.6

# All that a window ever needs before and after its centre.
PAST_STEPS, FUTURE_STEPS = _MEMORY_STEPS + 1, _REACHES[-1]


@dataclass(frozen=True)
class Describer:
    mean: Tensor  # [P]
    axes: Tensor  # [P, components], scaled so that projected frames have a total variance of 1
    reaches: Tensor  # [3]

    @classmethod
    def fit(cls, frames: Tensor, mark_seconds: float) -> Self:
        """To `frames` [n, P]. Windows shrink when the marks are short."""
        mean = frames.mean(0)
        centred = frames - mean
        axes = torch.randn(frames.shape[1], _COMPONENTS, generator=torch.Generator().manual_seed(0))
        # Only the span of the axes matters, which subspace iteration finds far sooner than an SVD.
        for _ in range(6):
            axes = torch.linalg.qr(centred.T @ (centred @ axes)).Q
        spread = (centred @ axes).square().sum(1).mean().sqrt().clamp_min(1e-6)
        return cls(mean, axes / spread, (tempo(mark_seconds) * torch.tensor(_REACHES)).round().long())

    def __call__(self, pooled: Rows, centres: Tensor) -> Tensor:
        """[W, width]: the views side by side, of the windows about the ascending rows `centres` [W]."""
        reaches = self.reaches.tolist()
        reach, first = reaches[-1], int(centres[0]) - PAST_STEPS
        rows = torch.arange(first, int(centres[-1]) + reach + 1).clamp(0, len(pooled) - 1)
        frames = (rows_at(pooled, rows) - self.mean) @ self.axes
        change = frames.diff(dim=0, prepend=frames[:1]).square().sum(1, keepdim=True)
        sums = F.pad(torch.cat([frames, (change + 1e-3).log()], 1).double().cumsum(0), (0, 0, 1, 0))

        def mean(start: int, stop: int) -> Tensor:
            return (sums[centres - first + stop] - sums[centres - first + start]).float() / (stop - start)

        edges = [-edge for edge in reversed(reaches)] + [edge + 1 for edge in reaches]
        bins = torch.stack([mean(start, stop) for start, stop in itertools.pairwise(edges)], 1)
        appearance = mean(-(reach // 4), reach // 4 + 1)[:, :-1]
        novelty = appearance - mean(-_MEMORY_STEPS, 1)[:, :-1]
        order = bins[..., :-1] - mean(-reach, reach + 1)[:, None, :-1]
        return torch.cat([appearance, novelty, order.flatten(1), bins[..., -1]], 1)

    def is_foreign(self, frames: Tensor) -> Tensor:
        """[n]: whether each of `frames` [n, P] shows another scene, of which the axes catch too little to judge by."""
        centred, variance = frames.float() - self.mean, 1 / self.axes[:, 0].square().sum()
        missed = centred.square().sum(1) - variance * (centred @ self.axes).square().sum(1)
        return (missed > _FOREIGN_VARIANCES * variance) & (missed > _FOREIGN_SHARE * frames.float().square().sum(1))

    def view_scales(self, windows: Tensor, weights: Tensor) -> Tensor:
        """[width]: factors that make each view's mean squared distance between two `windows` equal its weight."""
        components, bins = self.axes.shape[1], 2 * len(self.reaches) - 1
        widths, shares = [components, components, bins * components, bins], weights / weights.sum()
        variances = torch.stack([view.sum() for view in (shares @ (windows - shares @ windows).square()).split(widths)])
        return (torch.tensor(_VIEW_WEIGHTS) / (2 * variances + 1e-4)).sqrt().repeat_interleave(torch.tensor(widths))
