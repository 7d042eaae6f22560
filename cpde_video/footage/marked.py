"""Footage with its marks, which is all that the footage model learns from."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_video.annotations.marks import Mark
from cpde_video.footage.signs import LIVELY
from cpde_video.footage.takes import STEPS_PER_SECOND, Take

POINT_SECONDS = 1.0
# A few frames stretched further would look like a picture that hardly moves.
MAX_CLIP_SECONDS = 10
_USUAL_MARK_SECONDS, _LEAST_TEMPO = 4.0, 0.5


@dataclass(frozen=True)
class MarkedFootage:
    """One video: the `takes` of its index, or excerpts of them."""

    takes: tuple[Take, ...]
    marks: tuple[Mark, ...]
    fully_annotated: bool = False
    # Marks that were taken back. Their time is unknown, even if the video is fully annotated.
    withdrawn: tuple[Mark, ...] = ()
    # For excerpts, [N]: how many of the video's steps each stands for. One that is only kept as context counts 0.
    counts: Tensor | None = None

    @classmethod
    def of_clip(cls, pooled: Tensor, seconds: float | None, label: str | None) -> Self:
        """A clip's features [T, P], stretched to the rate of footage. It passes for a lively picture."""
        steps = len(pooled) if seconds is None else max(round(min(seconds, MAX_CLIP_SECONDS) * STEPS_PER_SECOND), 2)
        stretched = F.interpolate(pooled.float().T[None], steps, mode="linear")[0].T
        take = Take(0, stretched, torch.empty(steps, 0), torch.full((steps, 2), LIVELY))
        return cls((take,), (Mark(0, steps / STEPS_PER_SECOND, label, is_negative=label is None),), True)

    def __len__(self) -> int:
        return sum(map(len, self.takes))

    @property
    def positives(self) -> list[Mark]:
        return [mark for mark in self.marks if not mark.is_negative]

    def coverage(self, marks: Iterable[Mark], actions: Sequence[str]) -> Tensor:
        """[N, C], for the steps of all takes in turn."""
        shares = coverage(marks, actions, self.takes[-1].steps.stop if self.takes else 0)
        return torch.cat([shares[:0], *(shares[take.steps] for take in self.takes)])

    def spans(self, action: str) -> list[tuple[float, float]]:
        return sorted(span(mark) for mark in self.positives if mark.label == action)


def span(mark: Mark) -> tuple[float, float]:
    """A mark's start and end, where a point event or a very short mark is widened about its middle."""
    least = POINT_SECONDS if mark.is_point else 1 / STEPS_PER_SECOND
    extra = max(least - (mark.end_seconds - mark.start_seconds), 0) / 2
    return mark.start_seconds - extra, mark.end_seconds + extra


def coverage(marks: Iterable[Mark], actions: Sequence[str], steps: int) -> Tensor:
    """[steps, C]: the share of each step that is marked, so that moving a mark a little changes little.

    A mark without a label covers all actions.
    """
    shares = np.zeros((steps, len(actions)), np.float32)
    columns: dict[str | None, slice] = {action: slice(number, number + 1) for number, action in enumerate(actions)}
    columns[None] = slice(None)
    for mark in marks:
        if mark.label in columns:
            start, end = (seconds * STEPS_PER_SECOND for seconds in span(mark))
            rows = np.arange(max(math.floor(start), 0), min(math.ceil(end), steps))
            shares[rows, columns[mark.label]] += (np.minimum(rows + 1, end) - np.maximum(rows, start))[:, None]
    return torch.from_numpy(shares).clamp_max(1)


def marked_actions(videos: Iterable[MarkedFootage]) -> list[str]:
    """Those that have a mark within a take."""
    return sorted({str(mark.label) for video in videos for mark in video.positives if has_picture(mark, video.takes)})


def has_picture(mark: Mark, takes: Iterable[Take]) -> bool:
    start, end = (seconds * STEPS_PER_SECOND for seconds in span(mark))
    return any(start < take.steps.stop and take.first_step < end for take in takes)


def usual_seconds(videos: Iterable[MarkedFootage], action: str, quantile: float = 0.5) -> float:
    return float(np.quantile([end - start for video in videos for start, end in video.spans(action)], quantile))


def tempo(seconds: float, least: float = _LEAST_TEMPO) -> float:
    """The factor by which windows and costs shrink for an action, or a pause, that lasts so long."""
    return min(max(seconds / _USUAL_MARK_SECONDS, least), 1)
