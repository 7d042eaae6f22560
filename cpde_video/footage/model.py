"""The footage model: what marks teach of the windows about each step."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_video.footage.descriptors import Describer
from cpde_video.footage.marked import MarkedFootage, marked_actions, usual_seconds
from cpde_video.footage.regression import Regression
from cpde_video.footage.signs import least_signs
from cpde_video.footage.supervision import Supervision, by_take
from cpde_video.footage.takes import Take, rows_at
from cpde_video.footage.tracks import Track, exclusive_groups

MAX_FRAMES, MAX_WINDOWS = 2048, 4096
_NONE_WEIGHT = 0.5


@dataclass(frozen=True)
class FootageModel:
    actions: tuple[str, ...]
    usual_seconds: tuple[float, ...]
    tracks: tuple[Track, ...]
    describer: Describer
    regression: Regression
    least_signs: Tensor  # [C, 2]

    @classmethod
    def fit(cls, videos: Sequence[MarkedFootage]) -> Self:
        """The same videos and marks always give the same model. The work is bounded, but for reading the features."""
        if not (actions := marked_actions(videos)):
            raise CpdeError("No action is marked in the footage. Mark at least one example.")
        told = Supervision.of(videos, actions)
        seconds = [usual_seconds(videos, action) for action in actions]
        frames = [rows_at(take.pooled, own) for take, own in by_take(videos, told.sample(MAX_FRAMES)[0])]
        describer = Describer.fit(torch.cat(frames), statistics.median(seconds))
        rows, sample = told.sample(MAX_WINDOWS)
        windows = torch.cat([describer(take.pooled, own) for take, own in by_take(videos, rows)])
        signs = torch.cat([rows_at(take.signs, own) for take, own in by_take(videos, rows)])
        scales = describer.view_scales(windows, sample.importance)
        return cls(
            actions=tuple(actions),
            usual_seconds=tuple(seconds),
            tracks=tuple(Track.fit(videos, group) for group in exclusive_groups(told.targets, actions)),
            describer=describer,
            regression=Regression.fit(windows, scales, sample, all(video.fully_annotated for video in videos)),
            least_signs=torch.stack([least_signs(signs[column >= column.max() / 2]) for column in sample.targets.T]),
        )

    def judge(self, take: Take, rows: range) -> tuple[Tensor, Tensor]:
        """The scores and gains of `Evidence`. "None" scores what the actions of a track leave."""
        scores = self.regression(self.describer(take.pooled, torch.arange(rows.start, rows.stop)))
        gains = scores.clone()
        for track in self.tracks:
            columns = [self.actions.index(action) for action in track.actions]
            gains[:, columns] -= _NONE_WEIGHT * (1 - scores[:, columns].sum(1, keepdim=True))
        return scores, gains
