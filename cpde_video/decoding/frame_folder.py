"""A folder of extracted frames, read as a video."""

import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import visible_entries
from cpde_core.io.pictures import is_picture, picture_bits, read_picture
from cpde_video.decoding.decode import ROUNDING_SECONDS
from cpde_video.decoding.faults import Faults, span_of
from cpde_video.decoding.frames import Frames, GridFrame
from cpde_video.decoding.rgb import DEPTH_PROBES, fitted
from cpde_video.decoding.source import (
    ASSUMED_FRAME_RATE,
    RATE_IS_ASSUMED,
    Source,
    VideoError,
    VideoRange,
    check_frame_rate,
    evenly_spaced,
    file_of,
)

logger = logging.getLogger(__name__)


def frame_files(folder: Path) -> list[Path]:
    """In the order of their numbers. mmaction2 puts optical flow beside them, as `flow_x_00001.jpg`."""
    return [path for path in visible_entries(folder) if is_picture(path) and not path.name.startswith("flow_")]


class FrameFolder:
    def __init__(self, source: Source, folder: Path, frame_rate: float | None) -> None:
        check_frame_rate(frame_rate)
        self._source, self._folder, self._given_rate = source, folder, frame_rate
        self._span, self._files = span_of(source), frame_files(folder)
        if not self._files:
            raise VideoError(folder, "the folder holds no frames.")

    @classmethod
    def at(cls, source: Source, frame_rate: float | None) -> "FrameFolder | None":
        """None if the source is not a folder, or a range of one."""
        path = file_of(source)
        return cls(source, path, frame_rate) if path and path.is_dir() else None

    @property
    def seconds(self) -> float:
        return len(self._files) / self._rate

    def sample(self, count: int, is_strict: bool) -> Frames:
        """Unreadable pictures are named, and the choice is made again without them."""
        is_timed = isinstance(self._source, VideoRange) or self._given_rate is not None
        numbers = list(self._numbers() if is_timed else range(len(self._files)))
        seconds = len(numbers) / self._rate if is_timed else None
        pictures: dict[int, Image.Image] = {}
        errors = []
        while numbers:
            chosen = [numbers[place] for place in evenly_spaced(len(numbers), count)]
            try:
                for number in chosen:
                    if number not in pictures:
                        pictures[number] = self._read(number)
            except CpdeError as error:
                errors.append(error)
                numbers.remove(number)
                if is_strict:
                    break
                continue
            if errors:
                logger.warning("Skipped: %s", some_of(errors, limit=3))
            pixels = [np.array(pictures[number].resize(pictures[chosen[0]].size)) for number in chosen]
            return Frames(pixels, seconds, times=[number / self._rate for number in chosen] if is_timed else None)
        raise VideoError(self._source, str(errors[0]))

    def grid(self, steps: Iterator[tuple[int, float]], longest_side: int) -> Iterator[GridFrame]:
        """`steps` gives each step with its moment."""
        self._numbers()
        faults, size = Faults(self._folder, self._span), None
        shown, pixels = None, None
        for step, moment in steps:
            if (number := math.floor(moment * self._rate)) >= len(self._files):
                break
            if number != shown:
                shown, pixels = number, None
                try:
                    picture = self._read(number)
                except CpdeError:
                    faults.add_damage(number / self._rate, (number + 1) / self._rate)
                    continue
                size = size or fitted(*picture.size, longest_side)
                pixels = np.array(picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=2))
            if pixels is not None:
                yield GridFrame(step, pixels)
        if faults.damage and size is None:
            raise VideoError(self._source, "none of its pictures can be read.")
        faults.report()

    def _numbers(self) -> range:
        """The frames that come on in the stretch, or else the one that is on show in it."""
        start, end = self._span
        if start >= self.seconds:
            raise VideoError(self._source, f"the folder has no frame there, as it ends at {self.seconds:.2f} s.")
        faults = Faults(self._folder, self._span)
        faults.check_range(self.seconds)
        faults.report()
        first, stop = (
            math.ceil((time - ROUNDING_SECONDS) * self._rate) for time in (max(start, 0), min(end, self.seconds))
        )
        return range(max(0, min(first, stop - 1)), max(stop, 1))

    def _read(self, number: int) -> Image.Image:
        return read_picture(self._files[number], lambda: self._bits)

    @cached_property
    def _bits(self) -> int:
        """Judged from pictures all through the folder, so that a dark stretch stays dark."""
        bits = 0
        for number in set(evenly_spaced(len(self._files), DEPTH_PROBES)):
            with suppress(CpdeError):
                bits = max(bits, picture_bits(self._files[number]))
        return bits

    @cached_property
    def _rate(self) -> float:
        if self._given_rate is None:
            logger.warning("%s %s", self._folder, RATE_IS_ASSUMED)
        return self._given_rate or ASSUMED_FRAME_RATE
