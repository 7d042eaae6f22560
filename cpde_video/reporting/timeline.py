"""What a scan finds in one video."""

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
