"""Which actions exclude one another, how briefly each can last, and which follows which."""

import itertools
import math
import statistics
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor

from cpde_core.settings import Settings
from cpde_video.footage.marked import MarkedFootage, tempo, usual_seconds
from cpde_video.footage.takes import STEPS_PER_SECOND

_SWITCH_COST, _TRANSITION_WEIGHT = 0.7, 0.3
_CLIP_SWITCH_COST = 1.4
# An action lasts at least this share of the lower quartile of its marks.
_SHORTEST_SHARE = 0.6
MAX_SHORTEST_STEPS = 8
# Two actions can happen at once if this share of the rarer is marked so.
_OVERLAP_SHARE = 0.25


class Track(Settings):
    """K actions that exclude one another. Its states are those and then "none"."""

    actions: tuple[str, ...] = ()
    switch_costs: list[list[float]] = [[0]]  # noqa: RUF012
    shortest_steps: tuple[PositiveInt, ...] = (1,)

    @classmethod
    def fit(cls, videos: Sequence[MarkedFootage], actions: Sequence[str]) -> Self:
        """Only fully annotated videos show which state follows which."""
        counts = np.ones((len(actions) + 1,) * 2)
        for video in videos:
            if video.fully_annotated:
                shares = F.pad(video.coverage(video.positives, actions), (0, 1), value=0.01)
                order = shares.argmax(1).unique_consecutive().numpy()
                np.add.at(counts, (order[:-1], order[1:]), 1)
        # Against an even choice of the next state.
        odds = counts * len(actions) / (counts.sum(1, keepdims=True) - 1)
        costs = (_SWITCH_COST - _TRANSITION_WEIGHT * np.log(odds)).clip(_SWITCH_COST / 4)
        tempos = [*(_switch_tempo(videos, action) for action in actions), 1]
        seconds = np.array([*(usual_seconds(videos, action, 0.25) for action in actions), 0])
        shortest = (_SHORTEST_SHARE * STEPS_PER_SECOND * seconds).round().clip(1, MAX_SHORTEST_STEPS)
        return cls(
            actions=tuple(actions),
            switch_costs=(costs * np.minimum.outer(tempos, tempos)).tolist(),
            shortest_steps=shortest.astype(int).tolist(),
        )

    def with_clip_actions(self, actions: Sequence[str]) -> Self:
        """Clips say nothing of durations or transitions."""
        costs = np.pad(self.switch_costs, (len(actions), 0), constant_values=_CLIP_SWITCH_COST)
        return type(self)(
            actions=(*actions, *self.actions),
            switch_costs=costs.tolist(),
            shortest_steps=(*(1 for _ in actions), *self.shortest_steps),
        )


def exclusive_groups(targets: Tensor, actions: Sequence[str]) -> list[list[str]]:
    """Each action joins the first group that holds none with which it is often marked at once in `targets` [N, C]."""
    marked = (targets > 0.5).float()
    together = marked.T @ marked
    is_often = together > _OVERLAP_SHARE * together.diag().minimum(together.diag()[:, None])
    groups: list[list[int]] = []
    for number in range(len(actions)):
        if group := next((group for group in groups if not is_often[number, group].any()), None):
            group.append(number)
        else:
            groups.append([number])
    return [[actions[number] for number in group] for group in groups]


def _switch_tempo(videos: Sequence[MarkedFootage], action: str) -> float:
    """An action that is brief, or repeats after brief pauses, starts and stops more readily."""
    gaps = (after[0] - before[1] for video in videos for before, after in itertools.pairwise(video.spans(action)))
    pauses = [gap for gap in gaps if gap >= 1 / STEPS_PER_SECOND] or [math.inf]
    return min(tempo(usual_seconds(videos, action)), tempo(statistics.median(pauses), least=0))
