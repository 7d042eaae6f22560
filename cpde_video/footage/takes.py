"""Footage as features at a fixed rate. Its time is counted in steps from the video's 0, one for each frame kept."""

from dataclasses import dataclass
from typing import Protocol, Self

import torch
from torch import Tensor

from cpde_video.backbones.base import Layout
from cpde_video.footage.settings import STEPS_PER_SECOND as STEPS_PER_SECOND

# No more than about this many steps' features are in memory at a time.
CHUNK_STEPS = 2048


class Rows(Protocol):
    """A tensor [N, channels], or a file that is read like one."""

    def __len__(self) -> int: ...

    def __getitem__(self, steps: slice, /) -> Tensor: ...


@dataclass(frozen=True)
class Take:
    """N steps with no gap among them. Neither a window nor a segment reaches from one take into the next."""

    first_step: int
    pooled: Rows  # the backbone's own output
    others: Rows  # the rest of its `Layout`, which only actions that were taught from clips need
    signs: Rows  # [N, 2]: see `signs_of`

    @classmethod
    def of(cls, first_step: int, features: Tensor, signs: Tensor, layout: Layout) -> Self:
        return cls(first_step, features[:, : layout.pooled], features[:, layout.pooled :], signs)

    def __len__(self) -> int:
        return len(self.pooled)

    @property
    def steps(self) -> slice:
        return slice(self.first_step, self.first_step + len(self))


def in_chunks(numbers: Tensor) -> tuple[Tensor, ...]:
    """Split ascending row numbers, so that each part lies within `CHUNK_STEPS`."""
    return numbers.split((numbers // CHUNK_STEPS).unique_consecutive(return_counts=True)[1].tolist())


def rows_at(rows: Rows, numbers: Tensor) -> Tensor:
    """float32 `rows[numbers]`, which reads all between the least and the greatest."""
    first, last = map(int, torch.aminmax(numbers))
    return rows[first : last + 1][numbers - first].float()
