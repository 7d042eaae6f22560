"""Footage as a row of overlapping clips, for the actions that were taught from clips alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_video.decoding.source import evenly_spaced
from cpde_video.features.heads.statistics import StatisticsHead
from cpde_video.features.model import VideoModel
from cpde_video.footage.evidence import GAIN_PER_DEVIATION, NEUTRAL_DEVIATION
from cpde_video.footage.takes import STEPS_PER_SECOND, Take, rows_at

_WINDOW_STEPS = 8
MAX_HOP_STEPS = 4
MAX_DEVIATIONS = 4
_RANK_WEIGHT = 0.3
# A window matches worse than a whole clip: by so many standard deviations for each halving of its length.
_HANDICAP = 0.13
MAX_HANDICAP = 0.5
# Few enough to stay in the processor's cache.
_WINDOWS_A_BATCH = 32


@dataclass(frozen=True)
class ClipWindows:
    model: VideoModel
    # Embeddings → probabilities and z-scores, both [Q, C].
    classify: Callable[[Tensor], tuple[Tensor, Tensor]]
    actions: tuple[str, ...]
    least_signs: Tensor  # [C, 2]
    example_seconds: float  # the usual length of the clips that were taught; 0 if it is not known
    window_seconds: float | None = None

    @property
    def window_steps(self) -> int:
        """A short window does best, however long the examples were."""
        if self.window_seconds is None:
            return max(_WINDOW_STEPS, self.model.preprocessing.frames)
        return max(1, round(self.window_seconds * STEPS_PER_SECOND))

    @property
    def hop_steps(self) -> int:
        return min(max(self.window_steps // 2, 1), MAX_HOP_STEPS)

    @property
    def reach_steps(self) -> int:
        """All that a step's judgement needs before and after it."""
        return self.window_steps // 2 + self.hop_steps

    def judge(self, take: Take, rows: range) -> tuple[Tensor, Tensor]:
        """The scores and gains of `Evidence`, from the two windows whose middles are nearest each step."""
        length, hop = min(self.window_steps, len(take)), self.hop_steps
        steps = take.first_step + torch.arange(rows.start, rows.stop, dtype=torch.float64)
        places = (steps - (length - 1) / 2) / hop
        least = math.floor(places[0])
        firsts = (hop * torch.arange(least, math.ceil(places[-1]) + 1) - take.first_step).clamp(0, len(take) - length)
        windows = firsts[:, None] + torch.tensor(evenly_spaced(length, self.model.preprocessing.frames))
        probabilities, z_scores = self._classify(take, windows)
        halvings = math.log2(max(self.example_seconds * STEPS_PER_SECOND / self.window_steps, 1))
        best = z_scores.amax(1, keepdim=True) + min(_HANDICAP * halvings, MAX_HANDICAP)
        standing = best.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS) - NEUTRAL_DEVIATION
        logs = (probabilities + 1e-3).log()
        gains = GAIN_PER_DEVIATION * (standing + _RANK_WEIGHT * (logs - logs.amax(1, keepdim=True)))
        scores = probabilities * torch.special.ndtr(standing)
        places -= least
        below, above, share = places.floor().long(), places.ceil().long(), places.frac().float()[:, None]
        return scores[below].lerp(scores[above], share), gains[below].lerp(gains[above], share)

    def continuity(self, take: Take, rows: range) -> Tensor:
        """How like each frame is to the one before."""
        looks = rows_at(take.pooled, torch.arange(rows.start - 1, rows.stop).clamp_min(0))
        if isinstance(self.model.head, StatisticsHead):
            looks = self.model.head.frame_vectors(looks)
        return F.cosine_similarity(looks[1:], looks[:-1]).clamp(0.1, 1)

    def _classify(self, take: Take, windows: Tensor) -> tuple[Tensor, Tensor]:
        first, stop = int(windows.min()), int(windows.max()) + 1
        features = torch.cat([take.pooled[first:stop], take.others[first:stop]], 1)
        batches = (windows - first).split(_WINDOWS_A_BATCH)
        verdicts = [self.classify(self.model.head(features[batch].float())) for batch in batches]
        probabilities, z_scores = (torch.cat(parts).float() for parts in zip(*verdicts, strict=True))
        return probabilities, z_scores
