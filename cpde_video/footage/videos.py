"""What a caller may give as footage."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_video.data.search import clips_in
from cpde_video.decoding.source import VideoRange

# A path may also be that of a folder of frames.
Video = str | PathLike[str] | VideoRange


def as_source(video: Video) -> Path | VideoRange:
    if not isinstance(video, str | PathLike | VideoRange):
        raise CpdeError(f"Footage is a path or a VideoRange, not {type(video).__name__}.")
    return video if isinstance(video, VideoRange) else Path(video)


def path_of(source: Path | VideoRange) -> Path:
    return Path(source.path) if isinstance(source, VideoRange) else source


def videos_in(videos: Video | Iterable[Video]) -> list[Path | VideoRange]:
    """Each once. A folder stands for the videos under it, unless it is a folder of frames."""
    sources = map(as_source, videos if isinstance(videos, Iterable) and not isinstance(videos, str) else [videos])
    found = (each for source in sources for each in (clips_in(source) if isinstance(source, Path) else [source]))
    return list(dict.fromkeys(found))
