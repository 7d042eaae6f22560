"""Frames at regular times through a long video, each decoded once."""

import bisect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av

from cpde_core.errors import CpdeError
from cpde_core.parallel import core_count
from cpde_video.decoding.decode import ROUNDING_SECONDS, Decoding, TimedFrame
from cpde_video.decoding.faults import Faults, Stretch, span_of
from cpde_video.decoding.frame_folder import FrameFolder
from cpde_video.decoding.frames import GridFrame
from cpde_video.decoding.packets import Playback
from cpde_video.decoding.rgb import Converter
from cpde_video.decoding.source import MAX_SECONDS, MAX_THREADS, VideoError, VideoRange, content_of
from cpde_video.decoding.sparse import needed_packets
from cpde_video.decoding.video_file import open_video


@dataclass(frozen=True)
class Steps:
    """Steps `first` up to `stop`, each standing for its middle."""

    seconds: float
    first: int
    stop: int

    @classmethod
    def within(cls, span: Stretch, seconds: float, first_step: int) -> "Steps":
        steps = cls(seconds, first_step, 0)
        return cls(seconds, steps.first_from(span.start), steps.first_from(min(span.end, 2 * MAX_SECONDS)))

    def moment(self, step: int) -> float:
        return (step + 0.5) * self.seconds + ROUNDING_SECONDS

    def first_from(self, time: float) -> int:
        return max(self.first, math.ceil((max(time, 0) - ROUNDING_SECONDS) / self.seconds - 0.5))

    def next_moment(self, time: float) -> float:
        return self.moment(step) if (step := self.first_from(time)) < self.stop else math.inf

    def between(self, start: float, end: float) -> range:
        return range(self.first_from(start), min(self.first_from(end), self.stop))


def video_seconds(path: Path, frame_rate: float | None = None) -> float:
    """Only the last packets are read, where the format lets them be found."""
    if folder := FrameFolder.at(path, frame_rate):
        return folder.seconds
    with open_video(path, frame_rate) as video:
        likely_end = min((video.container.duration or 0) / av.time_base, MAX_SECONDS)
        playback = Playback(video, Stretch(likely_end - 1, math.inf))
        if not sum(1 for _ in playback.packets()):
            raise VideoError(path, "no frame can be decoded.")
        return round(playback.clock.end, 6)


def read_grid(
    source: Path | VideoRange, step_seconds: float, longest_side: int, first_step: int, frame_rate: float | None
) -> Iterator[GridFrame]:
    if not (0 < step_seconds < math.inf and longest_side >= 1 and first_step >= 0):
        raise CpdeError("A grid needs steps longer than 0 s, a side of 1 pixel or more, and a first step of 0 or more.")
    span = span_of(source)
    steps = Steps.within(span, step_seconds, first_step)
    if folder := FrameFolder.at(source, frame_rate):
        yield from folder.grid(((step, steps.moment(step)) for step in range(steps.first, steps.stop)), longest_side)
        return
    with open_video(content_of(source), frame_rate) as video:
        # From a step earlier, so that a jump just before the first step is seen as in an unbroken pass.
        playback = Playback(video, Stretch(max(span.start, (first_step - 1) * step_seconds), span.end))
        decoding = Decoding(playback, min(core_count(), MAX_THREADS))
        frames = decoding.frames(needed_packets(video, playback.packets(), steps.next_moment))
        converter, is_empty = Converter(playback, longest_side), True
        for (time, frame), until in _with_ends(frames, playback):
            is_empty = False
            if shown := [step for step in steps.between(time, until) if not _is_in_gap(steps, step, playback.faults)]:
                pixels = converter.convert(frame)
                yield from (GridFrame(step, pixels) for step in shown)
                playback.faults.report(time)
        if (is_empty and not first_step and steps.first < steps.stop) or playback.clock.end <= span.start:
            raise VideoError(source, playback.why_empty())
        playback.faults.report()


def _with_ends(frames: Iterator[TimedFrame], playback: Playback) -> Iterator[tuple[TimedFrame, float]]:
    for timed, following in itertools.pairwise(itertools.chain(frames, [None])):
        assert timed is not None
        yield timed, playback.last_end(timed.time) if following is None else following.time


def _is_in_gap(steps: Steps, step: int, faults: Faults) -> bool:
    """A gap takes at least one step, however short it is."""
    moment = steps.moment(step)
    passed = bisect.bisect(faults.gaps, (moment, math.inf))
    return any(moment < max(gap.end, gap.start + steps.seconds) for gap in faults.gaps[max(0, passed - 2) : passed])
