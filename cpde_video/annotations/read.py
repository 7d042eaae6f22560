"""One way in for everything that teaches or tests a recogniser."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.io.lists import read_table
from cpde_video.annotations.finder import VideoFinder
from cpde_video.annotations.folders import read_class_folders
from cpde_video.annotations.marks import AnnotatedVideo, Annotations
from cpde_video.annotations.table import is_plain_header, read_plain_table
from cpde_video.data.names import is_video

Location = str | PathLike[str]


def read_annotations(
    location: Location | Sequence[Location], videos: Location | None = None, fully_annotated: bool = False
) -> Annotations:
    """Read class folders, annotation files or folders of them. Their videos lie beside them or under `videos`.

    With `fully_annotated`, every video is; otherwise only those that cpde's own file says are.
    """
    locations = [location] if isinstance(location, str | PathLike) else location
    parts = [_read(Path(one), Path(videos) if videos else None) for one in locations]
    return Annotations(
        tuple(clip for part in parts for clip in part.clips),
        _merge((video for part in parts for video in part.videos), fully_annotated),
    ).spelt_like([])


def _read(location: Path, videos: Path | None) -> Annotations:
    if not location.exists():
        raise CpdeError(f"There is no folder or file {location}.")
    if location.is_dir():
        return read_class_folders(location)
    if is_video(location.name):
        raise CpdeError(f"{location} is one video. Give a folder that holds a folder of clips for each class.")
    if not (rows := read_table(location, is_plain_header)):
        raise CpdeError(f"{location} needs the header path,start,end,label and a row for each example.")
    return read_plain_table(location, rows, VideoFinder(location.parent, videos))


def _merge(videos: Iterable[AnnotatedVideo], fully_annotated: bool) -> tuple[AnnotatedVideo, ...]:
    """One entry a file, with its marks in order and each only once."""
    groups: dict[Path, list[AnnotatedVideo]] = {}
    for video in videos:
        groups.setdefault(video.path.resolve(), []).append(video)
    merged = []
    for group in groups.values():
        marks = dict.fromkeys(mark for video in group for mark in video.marks)
        in_order = tuple(sorted(marks, key=lambda mark: (mark.start_seconds, mark.end_seconds)))
        is_whole = fully_annotated or any(video.fully_annotated for video in group)
        merged.append(AnnotatedVideo(group[0].path, in_order, is_whole))
    return tuple(merged)
