"""What the marks say of each step, and how much each step counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from cpde_video.footage.marked import MarkedFootage
from cpde_video.footage.takes import Take, in_chunks

# Unknown time is weak background: the weight of one step, and bounds on all together, in actions' worth.
_UNKNOWN_WEIGHT, _UNKNOWN_TOTALS = 0.1, (1.0, 60.0)
MAX_UNKNOWN_WEIGHT = 0.5


@dataclass(frozen=True)
class Supervision:
    """For N steps and C actions."""

    targets: Tensor  # [N, C]
    weights: Tensor  # [N], which all actions share
    refusals: Tensor  # [N, C]: what "not this" adds to an action's weights

    @classmethod
    def of(cls, videos: Sequence[MarkedFootage], actions: Sequence[str]) -> Self:
        """For all steps of all videos in turn. An action weighs as the root of its marked time, and so does "none"."""
        targets, refused, is_complete, counts = map(
            torch.cat, zip(*(_told(one, actions) for one in videos), strict=True)
        )
        unmarked = (1 - targets.sum(1)).clamp_min(0) * counts
        empty, unknown = unmarked * is_complete, unmarked * (1 - is_complete)
        sizes = (counts @ targets).clamp_min(1)
        # With this, a marked step weighs 1 on average.
        usual = sizes.sum() / sizes.sqrt().sum()
        weights = (
            counts * (targets @ (usual / sizes.sqrt())) + empty * usual / empty.sum().clamp_min(sizes.min()).sqrt()
        )
        total = (_UNKNOWN_WEIGHT * unknown.sum()).clamp(*(share * sizes.mean() for share in _UNKNOWN_TOTALS))
        weights += unknown * (total / unknown.sum().clamp_min(1)).clamp_max(MAX_UNKNOWN_WEIGHT)
        return cls(targets, weights, refused.minimum(1 - targets) * (counts - weights).clamp_min(0)[:, None])

    @property
    def importance(self) -> Tensor:
        """[N]: half for what the user marked or refused and half for the rest, however long that is."""
        marked = self.targets.amax(1)
        told, rest = self.weights * marked + self.refusals.amax(1), self.weights * (1 - marked)
        return told + rest * (told.sum() / rest.sum().clamp_min(1e-9)).clamp_max(1)

    def sample(self, most: int) -> tuple[Tensor, Self]:
        """The numbers of at most `most` steps, and their supervision, in which they stand for the others too."""
        rows, chances = choose(self.importance, most)
        return rows, type(self)(
            self.targets[rows], self.weights[rows] / chances, self.refusals[rows] / chances[:, None]
        )


def choose(weights: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """At most `most` rows, spread evenly over the total of `weights` [N], and each one's chance of being chosen."""
    weights = weights.double()
    chances = torch.zeros_like(weights)
    # What the certain rows cannot use goes to the others.
    for _ in range(8):
        certain = chances >= 1
        chances = torch.where(certain, 1, weights * (most - certain.sum()) / weights[~certain].sum().clamp_min(1e-9))
    chances = chances.clamp_max(1)
    rows = (chances.cumsum(0) + 0.5).floor().diff(prepend=chances.new_zeros(1)).nonzero()[:, 0]
    return rows, chances[rows].float()


def by_take(videos: Sequence[MarkedFootage], rows: Tensor) -> Iterator[tuple[Take, Tensor]]:
    """Ascending `rows` among the steps of all videos, a chunk at a time, as numbers within their take."""
    first = 0
    for take in (take for video in videos for take in video.takes):
        start, stop = torch.searchsorted(rows, torch.tensor([first, first + len(take)])).tolist()
        if stop > start:
            yield from ((take, chunk) for chunk in in_chunks(rows[start:stop] - first))
        first += len(take)


def _told(video: MarkedFootage, actions: Sequence[str]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Targets and refusals [N, C]; and [N], whether unmarked time is known to be empty, and what each step counts."""
    refused = video.coverage([mark for mark in video.marks if mark.is_negative], actions)
    is_complete = video.fully_annotated * (1 - video.coverage(video.withdrawn, actions).amax(1))
    counts = torch.ones(len(video)) if video.counts is None else video.counts
    return video.coverage(video.positives, actions), refused, is_complete, counts
