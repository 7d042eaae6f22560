"""One way in for everything that teaches or tests a recogniser."""

import math
from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_video.annotations.documents import Document, documents_in, open_document
from cpde_video.annotations.finder import VideoFinder, VideoFolder, VideosNotFound
from cpde_video.annotations.folders import read_class_folders
from cpde_video.annotations.marks import AnnotatedVideo, Annotations

Location = str | PathLike[str]


def read_annotations(
    location: Location | Sequence[Location],
    videos: Location | None = None,
    fully_annotated: bool = False,
    *,
    tiers: Collection[str] = (),
    frame_rate: float | None = None,
) -> Annotations:
    """Read class folders, annotation files or folders of them. Their videos lie beside them or under `videos`.

    With `fully_annotated`, every video is; otherwise only those that cpde's own file says are. `tiers` chooses among
    ELAN's, and `frame_rate` is that at which Label Studio counted frames.
    """
    if videos and not Path(videos).is_dir():
        raise CpdeError(f"{videos} is not a folder. Give the folder that holds the videos.")
    if frame_rate is not None and not 0 < frame_rate < math.inf:
        raise CpdeError(f"The frame rate must be above 0, not {frame_rate:g}.")
    paths = [Path(location)] if isinstance(location, str | PathLike) else list(map(Path, location))
    parts, documents = [], []
    for path in paths:
        if not path.exists():
            raise CpdeError(f"There is no folder or file {path}.")
        if not path.is_dir():
            documents.append(open_document(path, tiers, frame_rate))
        elif inside := documents_in(path, tiers, frame_rate):
            documents += inside
        else:
            parts.append(read_class_folders(path))
    parts += _read_documents(documents, VideoFolder(Path(videos)) if videos else None)
    regions = {part.region for part in parts if part.region}
    if len(regions) > 1:
        raise CpdeError(f"The files in {some_of(paths)} name different regions, and a recogniser watches one.")
    annotations = Annotations(
        tuple(clip for part in parts for clip in part.clips),
        merge_videos((video for part in parts for video in part.videos), fully_annotated),
        next(iter(regions), None),
        tuple(action for part in parts for action in part.actions),
    )
    if not annotations.clips and not annotations.videos:
        raise CpdeError(f"No video is annotated in {some_of(paths)}.")
    return annotations.spelt_like([])


def _read_documents(documents: list[Document], videos: VideoFolder | None) -> list[Annotations]:
    """One error names the videos that any of them cannot find."""
    finders = {document.path.parent: VideoFinder(document.path.parent, videos) for document in documents}
    parts, missing, ambiguous = [], [], []
    for document in documents:
        try:
            parts.append(document.read(finders[document.path.parent]))
        except VideosNotFound as error:
            missing += error.missing
            ambiguous += error.ambiguous
    if missing or ambiguous:
        raise VideosNotFound(missing, ambiguous)
    return parts


def merge_videos(videos: Iterable[AnnotatedVideo], fully_annotated: bool = False) -> tuple[AnnotatedVideo, ...]:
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
