"""What runs on a worker. The scheduler imports this too, so torch is imported only when a video is scanned."""

import logging
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from cpde_core.errors import CpdeError
from cpde_video.decoding.source import VideoError, VideoRange, content_of

if TYPE_CHECKING:
    from cpde_video.features.encoder import Precision
    from cpde_video.footage.scored import ScoredVideo
    from cpde_video.recognition.recognizer import ActionRecognizer

MAX_LOADED_RECOGNIZERS = 2
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Job:
    """All that the videos of a scan share."""

    recognizer: bytes  # its file
    device: str
    precision: "Precision"
    window_seconds: float | None
    version: str  # of the client's cpde


@dataclass(frozen=True)
class Outcome:
    result: "ScoredVideo | VideoError"
    warnings: tuple[str, ...] = ()


def hold(job: Job) -> Job:
    """A task's result can be made again when the workers that held it are gone, whereas scattered data is lost."""
    return job


def score(job: Job, video: Path | VideoRange, size: int | None) -> Outcome:
    """`size` is `size_of` the video as the client sees it."""
    if size is not None and (own_size := size_of(video)) != size:
        sight = "cannot see it" if own_size is None else "has another file in its place"
        advice = "Keep the videos on a file system that all workers have at the same path."
        return Outcome(VideoError(video, f"the worker on {socket.gethostname()} {sight}. {advice}"))
    with _LOADING:
        recognizer = _loaded(job)
    with _collecting_warnings() as warnings:
        try:
            index = recognizer.index(video, on_progress=lambda _: None)
            return Outcome(recognizer.score(index, job.window_seconds), tuple(warnings))
        except VideoError as error:
            return Outcome(error, tuple(warnings))


def size_of(video: Path | VideoRange) -> int | None:
    """None if it is not there, and 0 for a folder of frames."""
    path = content_of(video)
    assert isinstance(path, Path)
    try:
        return 0 if path.is_dir() else path.stat().st_size
    except (OSError, ValueError):
        return None


@lru_cache(MAX_LOADED_RECOGNIZERS)
def _loaded(job: Job) -> "ActionRecognizer":
    from cpde_video.recognition.recognizer import ActionRecognizer

    worker = f"The worker on {socket.gethostname()}"
    if (own := version("cpde")) != job.version:
        raise CpdeError(f"{worker} has cpde {own}, and this machine {job.version}. Install the same on all.")
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "recogniser")).write_bytes(job.recognizer)
        try:
            return ActionRecognizer.load(file, device=job.device, precision=job.precision)
        except CpdeError as error:
            raise CpdeError(f"{worker} cannot load the model: {str(error).replace(str(file), 'It')}") from error


class _Collector(logging.Handler):
    """A worker's other threads are scanning other videos."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())


@contextmanager
def _collecting_warnings() -> Iterator[list[str]]:
    collector, loggers = _Collector(), [logging.getLogger(package) for package in ("cpde_core", "cpde_video")]
    for logger in loggers:
        logger.addHandler(collector)
    try:
        yield collector.messages
    finally:
        for logger in loggers:
            logger.removeHandler(collector)
