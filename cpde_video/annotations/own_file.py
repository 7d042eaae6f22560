"""cpde's own annotation file: readable JSON, with paths relative to itself."""

import os
from pathlib import Path
from typing import Self

from pydantic import NonNegativeFloat, PositiveFloat

from cpde_core.errors import CpdeError
from cpde_core.io.formats import Header
from cpde_core.io.outputs import write_output
from cpde_core.settings import Settings
from cpde_video.annotations.finder import VideoFinder
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, Mark


class VideoEntry(Settings):
    path: str
    fully_annotated: bool = False
    marks: tuple[Mark, ...] = ()


class AnnotationFile(Header):
    FORMAT = "cpde annotations"
    VERSION = 1

    actions: tuple[str, ...] = ()
    region: tuple[NonNegativeFloat, NonNegativeFloat, PositiveFloat, PositiveFloat] | None = None
    videos: tuple[VideoEntry, ...] = ()

    @classmethod
    def of(cls, annotations: Annotations, folder: Path) -> Self:
        """For a file that will lie in `folder`."""
        if annotations.clips:
            raise CpdeError("An annotation file holds marks in videos. Keep whole clips in class folders.")
        videos = (
            VideoEntry(path=relative_path(video.path, folder), fully_annotated=video.fully_annotated, marks=video.marks)
            for video in annotations.videos
        )
        actions = tuple(dict.fromkeys([*annotations.actions, *annotations.labels]))
        return cls(actions=actions, region=annotations.region, videos=tuple(videos))

    def annotations(self, finder: VideoFinder) -> Annotations:
        found = finder.find(entry.path for entry in self.videos)
        videos = (AnnotatedVideo(found[entry.path], entry.marks, entry.fully_annotated) for entry in self.videos)
        return Annotations(videos=tuple(videos), region=self.region, actions=self.actions)


def write_annotations(path: Path, annotations: Annotations) -> None:
    write_output(path, AnnotationFile.of(annotations, path.parent).dumps(indent=2) + "\n", ".json")


def relative_path(video: Path, folder: Path) -> str:
    """With forward slashes. On another Windows drive there is none, and the whole path is given."""
    video, folder = video.parent.resolve() / video.name, folder.resolve()
    return (Path(os.path.relpath(video, folder)) if video.anchor == folder.anchor else video).as_posix()
