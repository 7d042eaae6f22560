"""How often and how long each action was seen in each video."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from cpde_core.reports.tables import csv_rows, text_table
from cpde_video.reporting.timeline import Timeline, labels_in


@dataclass(frozen=True)
class ActionSummary:
    path: Path
    label: str
    count: int
    total_seconds: float
    mean_seconds: float | None  # None, like `first_seconds`, for an action that was never found
    first_seconds: float | None
    video_seconds: float


def summarize(timelines: Sequence[Timeline], labels: Iterable[str] = ()) -> list[ActionSummary]:
    """A row for each video and action, those among `labels` that were never found included."""
    actions = labels_in(timelines, labels)
    return [_summarize(timeline, label) for timeline in timelines for label in actions]


def summary_csv(summaries: Iterable[ActionSummary]) -> str:
    header = [field.name for field in fields(ActionSummary)]
    return csv_rows([header, *(list(map(_cell, astuple(summary))) for summary in summaries)])


def summary_table(summaries: Iterable[ActionSummary]) -> str:
    rows = [
        (one.path, one.label, one.count, *map(_tenths, (one.total_seconds, one.mean_seconds, one.first_seconds)))
        for one in summaries
    ]
    return text_table(("path", "label", "count", "total (s)", "mean (s)", "first at (s)"), rows)


def _summarize(timeline: Timeline, label: str) -> ActionSummary:
    segments = [segment for segment in timeline.segments if segment.label == label]
    total = float(sum(segment.end_seconds - segment.start_seconds for segment in segments))
    first = min((float(segment.start_seconds) for segment in segments), default=None)
    mean = total / len(segments) if segments else None
    return ActionSummary(timeline.path, label, len(segments), total, mean, first, float(timeline.seconds))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 3)
    return str(value) if isinstance(value, Path) else value


def _tenths(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.1f}"
