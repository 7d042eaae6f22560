"""What is left for a person to look at, given the marks that they have made."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cpde_video.annotations.marks import AnnotatedVideo
from cpde_video.footage.marked import span
from cpde_video.footage.scored import ScoredVideo
from cpde_video.footage.takes import STEPS_PER_SECOND
from cpde_video.reporting.scoring.spans import Span, merged, touching
from cpde_video.reporting.timeline import Segment

MAX_WEIGHED_CANDIDATES = 2000
# What a segment has beyond a mark is the same event, unless it lasts this share of a usual one.
_LEAST_REST_SHARE = 0.75


def suggestions(scored: ScoredVideo, video: AnnotatedVideo) -> list[Segment]:
    """The segments of a scan, less the time that the marks have settled."""
    if video.fully_annotated:
        return []
    settled = {action: merged(map(span, scored.settling(action, video.marks))) for action in scored.actions}
    return [
        rest
        for segment in scored.timeline().segments
        for rest in _outside(segment, settled[segment.label], _LEAST_REST_SHARE * scored.usual_seconds[segment.label])
    ]


def review_queue(
    videos: Iterable[tuple[ScoredVideo, AnnotatedVideo]], actions: Sequence[str], most: int, *, by_doubt: bool = False
) -> list[tuple[Path, Segment]]:
    """Unsettled candidates for `actions`.

    The likeliest come first, which finds the most. With `by_doubt`, those come first that are nearest to being either
    found or passed over by a scan, which teaches the most.
    """
    ranked = (
        (_certainty(scored, candidate) if by_doubt else -candidate.score, scored.path, candidate)
        for scored, video in videos
        if not video.fully_annotated
        for action in actions
        if action in scored.actions
        for candidate in scored.candidates(action, video.marks, MAX_WEIGHED_CANDIDATES if by_doubt else most)
    )
    return [(path, candidate) for _, path, candidate in heapq.nsmallest(most, ranked, key=lambda each: each[0])]


def _outside(segment: Segment, settled: Sequence[Span], least_seconds: float) -> Iterator[Segment]:
    start, end = segment.start_seconds, segment.end_seconds
    cuts = [settled[number] for number in touching((start, end), settled)]
    for cut_start, cut_end in [*cuts, (end, end)]:
        if not cuts or cut_start - start >= least_seconds:
            yield replace(segment, start_seconds=start, end_seconds=cut_start)
        start = cut_end


def _certainty(scored: ScoredVideo, candidate: Segment) -> float:
    """By how much the action beats "none", or loses to it, in the middle of the candidate."""
    step = int(STEPS_PER_SECOND * (candidate.start_seconds + candidate.end_seconds) / 2)
    evidence = next(each for each in reversed(scored.evidence) if each.first_step <= step)
    return abs(float(evidence.gains[step - evidence.first_step, scored.actions.index(candidate.label)]))
