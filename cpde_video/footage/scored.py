"""A video with a score for every action at every step. All that a scan reports is read off it, and quickly."""

import heapq
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cpde_core.errors import CpdeError, some_of
from cpde_video.annotations.marks import Mark
from cpde_video.decoding.source import VideoError
from cpde_video.footage.evidence import Evidence
from cpde_video.footage.marked import coverage
from cpde_video.footage.peaks import peaks
from cpde_video.footage.segmenter import Segmenter, tidied
from cpde_video.footage.settings import SCAN_THRESHOLD, check_scan
from cpde_video.footage.takes import STEPS_PER_SECOND
from cpde_video.footage.tracks import Track
from cpde_video.reporting.timeline import Segment, Timeline
from cpde_video.reporting.windows import WindowScores


@dataclass(frozen=True)
class ScoredVideo:
    path: Path
    seconds: float  # the video's length
    span: tuple[float, float]  # the part that was scanned
    usual_seconds: dict[str, float]  # by action, in the order of the columns of the evidence
    tracks: tuple[Track, ...]
    evidence: tuple[Evidence, ...]  # of each take

    @property
    def actions(self) -> list[str]:
        return list(self.usual_seconds)

    @property
    def foreign_share(self) -> float:
        """How much of it shows a scene that the marks say nothing of."""
        return sum(each.foreign_steps for each in self.evidence) / max(
            1, sum(len(each.scores) for each in self.evidence)
        )

    def timeline(
        self, threshold: float = SCAN_THRESHOLD, *, shortest_seconds: float = 0, bridge_seconds: float = 0
    ) -> Timeline:
        """Gaps of up to `bridge_seconds` within an action are closed, and segments under `shortest_seconds` dropped."""
        check_scan(threshold, None, shortest_seconds, bridge_seconds)
        segments = []
        for evidence, track in itertools.product(self.evidence, self.tracks):
            segmenter = Segmenter(track, self.actions, threshold)
            found = map(self._within_span, [*segmenter.push(evidence), *segmenter.finish()])
            segments += tidied(found, shortest_seconds, bridge_seconds)
        return Timeline(self.seconds, sorted(segments, key=lambda segment: segment.start_seconds), self.path)

    def candidates(self, action: str, marks: Iterable[Mark] = (), most: int = 100) -> list[Segment]:
        """The likeliest places of `action`, best first, apart from those that this video's `marks` have settled."""
        if action not in self.usual_seconds:
            raise CpdeError(f"There is no action {action!r}. There are {some_of(self.actions)}.")
        settled = [replace(mark, label=action) for mark in self.settling(action, marks)]
        ranked = (self._peaks(evidence, action, settled) for evidence in self.evidence)
        best = itertools.islice(heapq.merge(*ranked, key=lambda segment: -segment.score), most)
        return [replace(self._within_span(segment), score=min(segment.score, 1)) for segment in best]

    def settling(self, action: str, marks: Iterable[Mark]) -> list[Mark]:
        """Those `marks` that say whether `action` happens in their time: its own, its rivals' and refusals."""
        rivals = next(track.actions for track in self.tracks if action in track.actions)
        return [mark for mark in marks if mark.label in ((action, None) if mark.is_negative else rivals)]

    def window_scores(self) -> Iterator[WindowScores]:
        """A part for each take, with a row for each step and a column for each of `actions`."""
        for evidence in self.evidence:
            times = (evidence.first_step + np.arange(len(evidence.scores)) + 0.5) / STEPS_PER_SECOND
            yield WindowScores(self.path, times, evidence.scores.clamp(0, 1).numpy())

    def _peaks(self, evidence: Evidence, action: str, settled: list[Mark]) -> Iterator[Segment]:
        first, scores = evidence.first_step, evidence.scores[:, self.actions.index(action)]
        is_free = coverage(settled, [action], first + len(scores))[first:, 0] == 0
        for start, stop, height in peaks(scores, is_free, self.usual_seconds[action] * STEPS_PER_SECOND):
            yield Segment((first + start) / STEPS_PER_SECOND, (first + stop) / STEPS_PER_SECOND, action, height)

    def _within_span(self, segment: Segment) -> Segment:
        start, end = self.span
        return replace(
            segment, start_seconds=max(segment.start_seconds, start), end_seconds=min(segment.end_seconds, end)
        )


def timelines_of(
    results: Iterable[ScoredVideo | VideoError], threshold: float, shortest_seconds: float, bridge_seconds: float
) -> Iterator[Timeline | VideoError]:
    for result in results:
        if isinstance(result, VideoError):
            yield result
        else:
            yield result.timeline(threshold, shortest_seconds=shortest_seconds, bridge_seconds=bridge_seconds)
