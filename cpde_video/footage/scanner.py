"""From features to evidence for every action, whether it was taught by marks or by clips."""

from dataclasses import dataclass
from functools import cached_property

import torch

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


@dataclass(frozen=True)
class Scanner:
    """An action that `footage` knows is judged by it, and any other by `clips`. Threads may share it."""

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
        scores, gains = torch.zeros(2, len(rows), len(self.actions))
        judges: list[ClipWindows | FootageModel | None] = [self.clips, self.footage]
        for judge in filter(None, judges):
            columns = [self.actions.index(action) for action in judge.actions]
            (own_scores, own_gains), dead = judge.judge(take, rows), is_dead(take, rows, judge.least_signs)
            scores[:, columns], gains[:, columns] = (
                own_scores.masked_fill(dead, 0),
                own_gains.masked_fill(dead, VETO_GAIN),
            )
        if not self.footage:
            continuity = self.clips.continuity(take, rows) if self.clips else torch.ones(len(rows))
            return Evidence(take.first_step + rows.start, scores, gains, continuity)
        # The scores stay, so that candidates for review can still be ranked there.
        is_foreign = self.footage.describer.is_foreign(take.pooled[rows.start : rows.stop])
        is_marked = torch.tensor([action in self.footage.actions for action in self.actions])
        gains[is_foreign[:, None] & is_marked] = VETO_GAIN
        return Evidence(take.first_step + rows.start, scores, gains, torch.ones(len(rows)), int(is_foreign.sum()))

    def score(self, index: FootageIndex) -> ScoredVideo:
        """All that is indexed so far."""
        evidence = tuple(map(self.whole, index.takes))
        return ScoredVideo(index.path, index.seconds, index.span, self.usual_seconds, self.tracks, evidence)

    def whole(self, take: Take) -> Evidence:
        chunks = [range(len(take))[first : first + CHUNK_STEPS] for first in range(0, len(take), CHUNK_STEPS)]
        parts = in_lanes(lambda rows: self.evidence(take, rows), chunks, len(chunks))
        return Evidence.joined(parts, take.first_step, len(take), len(self.actions))
