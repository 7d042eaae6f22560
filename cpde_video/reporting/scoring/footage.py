"""Scores for footage: by time, and by segments (Lea et al. 2017), pooled over videos."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.splits import class_key
from cpde_video.annotations.marks import AnnotatedVideo, Annotations
from cpde_video.reporting.scoring.results import Agreement, Confusion, Pair, Suggestion, confusions, share
from cpde_video.reporting.scoring.spans import Span
from cpde_video.reporting.scoring.video import ComparedVideo, Stretch
from cpde_video.reporting.timeline import Timeline, labels_in

OVERLAP_PERCENTS = (10, 25, 50)
CLASS_OVERLAP_PERCENT = 25
THRESHOLDS = (0.01, 0.02, 0.03, 0.05, 0.08, 0.13, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class Errors:
    """Found less true, for each fully annotated video."""

    mean: float
    mean_absolute: float


@dataclass(frozen=True)
class ClassScores:
    time: Agreement
    segments: Agreement  # at `CLASS_OVERLAP_PERCENT`
    count_error: Errors | None  # None unless a video is fully annotated
    seconds_error: Errors | None  # None also for an action that has point events


@dataclass(frozen=True)
class FootageScores:
    videos: int
    labelled_seconds: float
    unlabelled_seconds: float  # known to hold none of the actions
    unknown_seconds: float
    labelled_time_right: float | None
    unlabelled_time_right: float | None
    segment_f1: dict[int, float | None]  # by the least overlap, in per cent
    classes: dict[str, ClassScores]
    confusions: tuple[Confusion, ...]  # in seconds
    untaught: tuple[str, ...]  # marked actions that the recogniser lacks, whose time counts as unlabelled

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def score_footage(
    truth: Sequence[AnnotatedVideo], timelines: Sequence[Timeline], labels: Sequence[str]
) -> FootageScores:
    """Each video of the `truth` needs a timeline with its path. `labels` are the recogniser's."""
    labels = labels_in(timelines, labels)
    videos = _compare(truth, timelines, labels)
    stretches = [stretch for video in videos for stretch in video.stretches()]
    labelled = [stretch for stretch in stretches if stretch.true]
    unlabelled = [stretch for stretch in stretches if stretch.is_known and not stretch.true]
    # Where several labels are found at once, the time is shared among them.
    right = sum(one.seconds * len(one.right) / len(one.right | one.wrong) for one in labelled if one.right)
    taught = set(map(class_key, labels))
    return FootageScores(
        videos=len(videos),
        labelled_seconds=_seconds(labelled),
        unlabelled_seconds=_seconds(unlabelled),
        unknown_seconds=_seconds(stretch for stretch in stretches if not stretch.is_known),
        labelled_time_right=share(right, _seconds(labelled)),
        unlabelled_time_right=share(_seconds(one for one in unlabelled if not one.wrong), _seconds(unlabelled)),
        segment_f1={percent: _segments(videos, labels, percent).f1 for percent in OVERLAP_PERCENTS},
        classes={label: _class_scores(label, videos, stretches) for label in labels},
        confusions=confusions(_confused_seconds(stretches)),
        untaught=tuple(label for label in Annotations(videos=tuple(truth)).labels if class_key(label) not in taught),
    )


def suggest_threshold(
    truth: Sequence[AnnotatedVideo],
    timelines_at: Callable[[float], Sequence[Timeline]],
    labels: Sequence[str],
    thresholds: Sequence[float] = THRESHOLDS,
) -> Suggestion | None:
    """The threshold with the best mean segment F1, and the middle one of equals. None if nothing is ever right."""
    scores = {}
    for threshold in sorted(thresholds):
        timelines = timelines_at(threshold)
        actions = labels_in(timelines, labels)
        videos = _compare(truth, timelines, actions)
        scores[threshold] = fmean(_segments(videos, actions, percent).f1 or 0 for percent in OVERLAP_PERCENTS)
    top = max(scores.values())
    best = [threshold for threshold, score in scores.items() if score == top]
    return Suggestion(best[len(best) // 2], top) if top else None


def _compare(truth: Sequence[AnnotatedVideo], timelines: Sequence[Timeline], labels: list[str]) -> list[ComparedVideo]:
    by_path = {timeline.path.resolve(): timeline for timeline in timelines}
    if unscanned := [video.path for video in truth if video.path.resolve() not in by_path]:
        raise CpdeError(f"These videos were not scanned, so they cannot be scored: {some_of(unscanned)}.")
    return [ComparedVideo.of(video, by_path[video.path.resolve()], labels) for video in truth]


def _segments(videos: list[ComparedVideo], labels: Sequence[str], percent: int) -> Agreement:
    counts = [video.count_segments(label, percent / 100) for video in videos for label in labels]
    return Agreement.of(*map(sum, zip((0, 0, 0), *counts, strict=True)))


def _class_scores(label: str, videos: list[ComparedVideo], stretches: list[Stretch]) -> ClassScores:
    right = _seconds(stretch for stretch in stretches if label in stretch.right)
    wrong = _seconds(stretch for stretch in stretches if label in stretch.wrong)
    whole = [(video.found[label], video.true[label]) for video in videos if video.fully_annotated]
    has_points = any(start == end for _, true in whole for start, end in true)
    return ClassScores(
        time=Agreement.of(_seconds(stretch for stretch in stretches if label in stretch.true), right + wrong, right),
        segments=_segments(videos, [label], CLASS_OVERLAP_PERCENT),
        count_error=_errors([len(found) - len(true) for found, true in whole]),
        seconds_error=None if has_points else _errors([_length(found) - _length(true) for found, true in whole]),
    )


def _confused_seconds(stretches: list[Stretch]) -> dict[Pair, float]:
    """Each wrong label is put down to the labels that were missed, or else to those marked, or else to None."""
    seconds: dict[Pair, float] = defaultdict(float)
    for stretch in stretches:
        missed = stretch.true - stretch.right
        if stretch.wrong:
            missed = missed or stretch.true
        for true in missed or [None]:
            for found in stretch.wrong or [None]:
                seconds[true, found] += stretch.seconds
    return seconds


def _errors(differences: Sequence[float]) -> Errors | None:
    return Errors(fmean(differences), fmean(map(abs, differences))) if differences else None


def _length(spans: list[Span]) -> float:
    return sum(end - start for start, end in spans)


def _seconds(stretches: Iterable[Stretch]) -> float:
    return sum(stretch.seconds for stretch in stretches)
