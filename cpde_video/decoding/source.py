"""What can be asked of a decoder, and what comes back."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cpde_core.errors import CpdeError

Decoder = Literal["av", "decord"]

MAX_PIXELS = 8192 * 4320
MAX_SECONDS = 24 * 3600
MAX_FRAMES = 3_000_000
MAX_SAMPLED_FRAMES = 256
MAX_THREADS = 8
ASSUMED_FRAME_RATE = 25

RATE_IS_ASSUMED = f"states no frame rate, so its times assume {ASSUMED_FRAME_RATE} a second."
NO_MEMORY = "there is not enough memory to decode it. Free some, or use fewer workers."


class VideoError(CpdeError):
    """One video cannot be read."""

    def __init__(self, source: object, reason: str) -> None:
        super().__init__(name_of(source), reason)
        self.source = name_of(source)
        self.reason = reason

    def __str__(self) -> str:
        return f"Cannot read {self.source}: {self.reason}"


@dataclass(frozen=True)
class VideoRange:
    """A stretch of a longer video, to be used as a clip."""

    path: Path | str
    start_seconds: float
    end_seconds: float

    def __post_init__(self) -> None:
        if not 0 <= self.start_seconds < self.end_seconds < math.inf:
            raise CpdeError(f"A range must start at 0 s or later and end after it starts, unlike {self}.")

    def __str__(self) -> str:
        return f"{self.path} [{self.start_seconds:g}–{self.end_seconds:g} s]"


Source = Path | VideoRange | bytes  # bytes are a file's content


def content_of(source: Source) -> Path | bytes:
    """The whole video, also for a range."""
    return Path(source.path) if isinstance(source, VideoRange) else source


def file_of(source: Source) -> Path | None:
    return None if isinstance(content := content_of(source), bytes) else Path(content)


def name_of(source: object) -> object:
    return f"the video in memory ({len(source):,} bytes)" if isinstance(source, bytes) else source


def evenly_spaced(total: int, count: int) -> list[int]:
    """Frame i of T is number ⌊(i + ½)·n / T⌋. Short videos repeat frames."""
    return [(2 * i + 1) * total // (2 * count) for i in range(count)]


def check_resolution(source: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise VideoError(source, f"{width}×{height} is past the limit of 8192×4320 pixels. Scale it down.")


def check_frame_rate(frame_rate: float | None) -> None:
    if frame_rate is not None and not 0 < frame_rate < math.inf:
        raise CpdeError(f"A frame rate must be above 0, not {frame_rate}.")


def check_length(source: object, frames: int, seconds: float) -> None:
    if frames > MAX_FRAMES or seconds > MAX_SECONDS:
        raise VideoError(source, f"it is past the limit of 24 hours or {MAX_FRAMES:,} frames. Cut it into parts.")
