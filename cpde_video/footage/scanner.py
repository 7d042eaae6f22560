"""From features to evidence for every action, whether it was taught by marks or by clips."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from cpde_video.features.lanes import in_lanes
from cpde_video.footage.clip_windows import ClipWindows
from cpde_video.footage.descriptors import PAST_STEPS
from cpde_video.footage.evidence import VETO_GAIN, Evidence
from cpde_video.footage.index import FootageIndex
from cpde_video.footage.model import FootageModel
from cpde_video.footage.scored import ScoredVideo
from cpde_video.footage.signs import is_dead
from cpde_video.footage.takes import CHUNK_STEPS, STEPS_PER_SECOND, Take
from cpde_video.footage.tracks import Track

ANOTHER_SCENE = (
    "looks nothing like the marked videos, and is judged as clips are. "
    "For another fixed camera, marks from it do far better."
)


@dataclass(frozen=True)
class Scanner:
    """Threads may share it.

    `footage` judges its own actions, in scenes like those that were marked. `clips` judges all else, for the actions
    that it knows. Without it, another scene gets scores by which to rank candidates, but no segments.
    """

    footage: FootageModel | None = None
    clips: ClipWindows | None = None

    @cached_property
    def usual_seconds(self) -> dict[str, float]:
        """By action, in the order of the columns of its evidence."""
        seconds = dict.fromkeys(self.clips.actions, self.clips.window_steps / STEPS_PER_SECOND) if self.clips else {}
        if self.footage:
            seconds |= zip(self.footage.actions, self.footage.usual_seconds, strict=True)
        return dict(sorted(seconds.items()))

    @property
    def actions(self) -> list[str]:
        return list(self.usual_seconds)

    @cached_property
    def tracks(self) -> tuple[Track, ...]:
        first, *others = self.footage.tracks if self.footage else [Track()]
        marked = self.footage.actions if self.footage else ()
        return first.with_clip_actions([action for action in self.actions if action not in marked]), *others

    @property
    def context_steps(self) -> tuple[int, int]:
        """How many earlier and later steps a step's evidence depends on. A stream keeps those and awaits these."""
        reach = self.clips.reach_steps if self.clips else 0
        if not self.footage:
            return reach, reach
        return max(reach, PAST_STEPS), max(reach, int(self.footage.describer.reaches[-1]))

    @torch.no_grad()
    def evidence(self, take: Take, rows: range) -> Evidence:
        """For some `rows` of a take, counted from its start."""
        shape, first_step = (len(rows), len(self.actions)), take.first_step + rows.start
        scores, gains, continuity = torch.zeros(shape), torch.full(shape, VETO_GAIN), torch.ones(len(rows))
        by_marks, is_foreign = torch.zeros(shape, dtype=torch.bool), torch.ones(len(rows), dtype=torch.bool)
        if self.footage:
            columns = [self.actions.index(action) for action in self.footage.actions]
            is_foreign = self.footage.describer.is_foreign(take.pooled[rows.start : rows.stop])
            scores[:, columns], gains[:, columns] = _judged(self.footage, take, rows)
            by_marks[:, columns] = ~is_foreign[:, None]
            gains[~by_marks] = VETO_GAIN
        if self.clips and not by_marks.all():
            columns = [self.actions.index(action) for action in self.clips.actions]
            clip_scores, clip_gains = scores.clone(), gains.clone()
            clip_scores[:, columns], clip_gains[:, columns] = _judged(self.clips, take, rows)
            scores, gains = scores.where(by_marks, clip_scores), gains.where(by_marks, clip_gains)
            continuity = self.clips.continuity(take, rows).where(is_foreign, 1)
        return Evidence(first_step, scores, gains, continuity, int(is_foreign.sum()) if self.footage else 0)

    def score(self, index: FootageIndex) -> ScoredVideo:
        """All that is indexed so far."""
        evidence = tuple(map(self.whole, index.takes))
        return ScoredVideo(index.path, index.seconds, index.span, self.usual_seconds, self.tracks, evidence)

    def whole(self, take: Take) -> Evidence:
        chunks = [range(len(take))[first : first + CHUNK_STEPS] for first in range(0, len(take), CHUNK_STEPS)]
        parts = in_lanes(lambda rows: self.evidence(take, rows), chunks, len(chunks))
        return Evidence.joined(parts, take.first_step, len(take), len(self.actions))


def _judged(judge: FootageModel | ClipWindows, take: Take, rows: range) -> tuple[Tensor, Tensor]:
    (scores, gains), dead = judge.judge(take, rows), is_dead(take, rows, judge.least_signs)
    return scores.masked_fill(dead, 0), gains.masked_fill(dead, VETO_GAIN)
