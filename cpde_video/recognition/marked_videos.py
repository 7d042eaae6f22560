"""Annotated videos, indexed and checked against their marks."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from cpde_core.io.cache import remembered_hash
from cpde_core.io.files import hash_values
from cpde_video.annotations.marks import AnnotatedVideo, Mark
from cpde_video.decoding.frame_folder import frame_files
from cpde_video.decoding.source import VideoError
from cpde_video.features.model import VideoModel
from cpde_video.footage.index import FootageIndex, index_video
from cpde_video.footage.marked import MarkedFootage, has_picture
from cpde_video.recognition.examples import Example
from cpde_video.recognition.taught_video import TaughtVideo
from cpde_video.recognition.teaching import name_of

logger = logging.getLogger(__name__)

# People round the ends of their marks.
_SLACK_SECONDS = 0.5
_NEARLY_ALL = 0.9


def read_videos(model: VideoModel, videos: Iterable[AnnotatedVideo]) -> Iterator[tuple[Path, TaughtVideo]]:
    """A bad file is reported and left out. Copies of one video pool their marks."""
    copies: dict[str, list[tuple[AnnotatedVideo, FootageIndex]]] = {}
    for video in videos:
        try:
            index = index_video(model, video.path)
        except VideoError as error:
            logger.warning("%s It is left out.", error)
        else:
            copies.setdefault(content_digest(video.path), []).append((video, index))
    for digest, pairs in copies.items():
        marks = dict.fromkeys(mark for video, index in pairs for mark in _marks_within(video.marks, index))
        index, is_whole = pairs[0][1], any(video.fully_annotated for video, _ in pairs)
        footage = MarkedFootage(index.takes, tuple(marks), is_whole)
        yield index.path, TaughtVideo(str(name_of(index.path)), digest, footage)


def _marks_within(marks: Iterable[Mark], index: FootageIndex) -> Iterator[Mark]:
    for mark in marks:
        name = f"The mark {mark.start_seconds:g}–{mark.end_seconds:g} s in {index.path}"
        if mark.start_seconds > index.seconds or (mark.start_seconds == index.seconds and not mark.is_point):
            logger.warning("%s lies past the video's end at %.2f s, and is left out.", name, index.seconds)
        elif not has_picture(mark, index.takes):
            logger.warning("%s lies where the video has no picture, and is left out.", name)
        else:
            if mark.end_seconds > index.seconds + _SLACK_SECONDS:
                logger.warning("%s runs past the video's end at %.2f s, and is cut short.", name, index.seconds)
            yield replace(mark, end_seconds=min(mark.end_seconds, index.seconds))


def content_digest(path: Path) -> str:
    """The same for a copy under another name."""
    return hash_values([remembered_hash(file) for file in (frame_files(path) if path.is_dir() else [path])])


def warn_if_nothing_else(videos: Sequence[TaughtVideo], examples: Iterable[Example]) -> None:
    if len(labels := {example.label for example in examples}) == 1:
        actions = list(map(str, labels))
        shares = torch.cat([video.footage.coverage(video.footage.positives, actions) for video in videos])
        if shares.mean() > _NEARLY_ALL:
            logger.warning(
                "Nearly all of the footage is marked %r, so a scan will find it everywhere. Add footage without it.",
                *actions,
            )
