"""What some annotation formats need to know of their videos."""

from collections.abc import Iterable
from pathlib import Path

from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.video_file import open_video

_FRAME_FOLDER_RATE = 25.0


def durations(videos: Iterable[Path]) -> list[float]:
    with Decoders(1) as decoders:
        return [decoders.duration(video) for video in videos]


def frame_rates(videos: Iterable[Path]) -> list[float]:
    with Decoders(1) as decoders:
        return [frame_rate(video, decoders) for video in videos]


def frame_rate(video: Path, decoders: Decoders) -> float:
    return _FRAME_FOLDER_RATE if video.is_dir() else decoders.call(_frame_rate, video)


def _frame_rate(path: Path) -> float:
    with open_video(path) as video:
        return 1 / video.frame_seconds
