"""The frames of footage, from a process that does not import torch."""

import itertools
import logging
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

from cpde_core.parallel import batched
from cpde_video.decoding.faults import span_of
from cpde_video.decoding.frames import GridFrame
from cpde_video.decoding.grid import read_grid, video_seconds
from cpde_video.decoding.source import VideoRange
from cpde_video.decoding.worker import Worker
from cpde_video.footage.videos import path_of

# Frames travel several at a time, as each exchange makes the two processes wait for one another.
MAX_PARCEL_FRAMES, MAX_PARCEL_BYTES = 16, 2**24
_FINEST_STEP_SECONDS = 0.001


def read_footage(
    source: Path | VideoRange, step_seconds: float, longest_side: int, first_step: int, warn: Callable[[str], None]
) -> Generator[Any, None, None]:
    """Yield the video's length in seconds, and then its `GridFrame`s.

    `Decoders` would keep back a warning that it has given before, whereas an index must hold all of its own.
    """

    def log(record: logging.LogRecord) -> None:
        warn(record.getMessage())

    worker = Worker()
    try:
        for parcel in worker.stream(_length_and_frames, source, step_seconds, longest_side, first_step, log=log):
            yield from parcel
    finally:
        worker.stop()


def _length_and_frames(
    source: Path | VideoRange, step_seconds: float, longest_side: int, first_step: int
) -> Iterator[list[float] | list[GridFrame]]:
    yield [video_seconds(path_of(source))]
    frames = read_grid(source, step_seconds, longest_side, first_step, None)
    if first := next(frames, None):
        count = min(max(MAX_PARCEL_BYTES // first.pixels.nbytes, 1), MAX_PARCEL_FRAMES)
        yield from batched(itertools.chain([first], frames), count)
    elif not first_step:
        # It is too short to reach the middle of a step.
        for frame in itertools.islice(read_grid(source, _FINEST_STEP_SECONDS, longest_side, 0, None), 1):
            seconds = max(frame.step * _FINEST_STEP_SECONDS, span_of(source).start)
            yield [GridFrame(int(seconds / step_seconds), frame.pixels)]
