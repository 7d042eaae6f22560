"""A BORIS observation has one clock, which runs on through the files of its first player."""

import itertools
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_video.annotations import probe
from cpde_video.annotations.finder import VideoFinder
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, Mark

logger = logging.getLogger(__name__)

# BORIS and cpde may measure a file's length differently by this much.
_SLACK_SECONDS = 1.0


@dataclass(frozen=True)
class Event:
    place: str  # for messages
    start_seconds: float
    end_seconds: float
    behavior: str
    subject: str


@dataclass(frozen=True)
class Observation:
    name: str
    files: Sequence[str]  # none, if it was made live or from pictures
    events: Sequence[Event]
    offset_seconds: float = 0  # what the clock shows at the start of the first file
    lengths: Sequence[float] = ()  # of the files, where BORIS recorded them
    total_seconds: float | None = None  # given where `files` may lack those that have no events


def annotate(observations: Sequence[Observation], finder: VideoFinder) -> Annotations:
    if unfilmed := [observation.name for observation in observations if not observation.files]:
        logger.warning("Left out, as they were not made from videos: the observations %s.", some_of(unfilmed))
    found = finder.find(name for observation in observations for name in observation.files)
    videos: list[AnnotatedVideo] = []
    for observation in observations:
        if paths := [found[name] for name in observation.files]:
            videos += _share_out(observation, paths)
    return Annotations(videos=tuple(videos))


def _share_out(observation: Observation, paths: list[Path]) -> Iterator[AnnotatedVideo]:
    """An event that runs into the next file becomes a mark in each."""
    *edges, total = itertools.accumulate(_lengths(observation, paths), initial=observation.offset_seconds)
    for event in observation.events:
        if not event.behavior:
            raise CpdeError(f"{event.place} has no behaviour.")
        if event.end_seconds < event.start_seconds:
            raise CpdeError(f"{event.place}: the event stops before it starts.")
        if event.end_seconds < edges[0] or event.start_seconds > total + _SLACK_SECONDS:
            raise CpdeError(
                f"{event.place}: {event.start_seconds:g} s is outside the observation's videos, "
                f"which start at {edges[0]:g} s. Check its time offset in BORIS."
            )
    for path, (begins, ends) in zip(paths, itertools.pairwise([*edges, math.inf]), strict=True):
        marks = []
        for event in observation.events:
            start, end = max(event.start_seconds, begins), min(event.end_seconds, ends)
            if start < end or begins <= event.start_seconds == event.end_seconds < ends:
                times = round(start - begins, 3), round(end - begins, 3)
                marks.append(Mark.from_text(*times, event.behavior, event.subject))
        yield AnnotatedVideo(path, tuple(marks))


def _lengths(observation: Observation, paths: list[Path]) -> Sequence[float]:
    if len(observation.lengths) == len(paths):
        return observation.lengths
    if len(paths) == 1:
        return [math.inf]
    lengths = probe.durations(paths)
    total = observation.total_seconds
    if total and abs(sum(lengths) - total) > _SLACK_SECONDS * len(paths):
        raise CpdeError(
            f"The observation {observation.name} lasts {total:g} s, but the videos that it names last "
            f"{sum(lengths):g} s, so its events cannot be placed. Give the .boris project instead."
        )
    return lengths
