"""What a scan finds in one video."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Segment:
    start_seconds: float
    end_seconds: float
    label: str
    score: float  # the label's mean probability


@dataclass(frozen=True)
class Timeline:
    seconds: float  # the video's length
    segments: list[Segment]  # in order of their starts; those of different labels may overlap
    path: Path


def labels_in(timelines: Iterable[Timeline], labels: Iterable[str] = ()) -> list[str]:
    """`labels`, and then any others that were found."""
    return list(dict.fromkeys([*labels, *(segment.label for timeline in timelines for segment in timeline.segments)]))


def clock(seconds: float) -> str:
    """hh:mm:ss.mmm"""
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
