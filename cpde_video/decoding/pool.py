"""Decoding processes that are kept between calls."""

import logging
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from cpde_core.errors import CpdeError
from cpde_core.parallel import core_count
from cpde_video.decoding.choice import by_time
from cpde_video.decoding.frames import Frames, GridFrame
from cpde_video.decoding.grid import read_grid, video_seconds
from cpde_video.decoding.read import sample_frames
from cpde_video.decoding.sampling import Sampling
from cpde_video.decoding.source import Source, VideoRange
from cpde_video.decoding.worker import Worker

_MAX_THREADS_A_CLIP = 4
_MAX_REMEMBERED_WARNINGS = 4096


class Decoders:
    """Processes that decode for any number of threads.

    They start when first needed, and end on `close`, garbage collection or exit. A file that cannot be read raises
    `VideoError`. What a worker warns of is logged in this process, once.
    """

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and workers < 1:
            raise CpdeError(f"Decoding needs at least one worker, not {workers}.")
        self.size = workers or core_count()
        self._crews: dict[int, _Crew] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type["Decoders"], tuple[int]]:
        return Decoders, (self.size,)

    def start(self) -> None:
        """Let one process boot while the caller does something else."""
        with self._crew.lend():
            pass

    def close(self) -> None:
        """End the processes, also those at work. A later call starts new ones."""
        self._crew.stop()

    def sample(self, source: Source, count: int, frame_rate: float | None = None) -> Frames:
        """The full-size frames on show at the middles of `count` equal parts. `bytes` are a file's content."""
        return self.call(
            sample_frames, source, Sampling(count, by_time, threads=self._threads(), frame_rate=frame_rate)
        )

    def duration(self, source: Path, frame_rate: float | None = None) -> float:
        """When the last picture ends, in seconds of a player's clock."""
        return self.call(video_seconds, source, frame_rate)

    def grid(
        self,
        source: Path | VideoRange,
        step_seconds: float,
        longest_side: int,
        first_step: int = 0,
        frame_rate: float | None = None,
    ) -> Iterator[GridFrame]:
        """Yield the frame on show at (n + ½)·`step_seconds` for each step n from `first_step` that has one.

        Times count from the video's 0, also for a range. `frame_rate` is for a folder of frames or a raw stream that
        states none, and is otherwise 25. A grid has a process to itself, beyond `size`, so it keeps no call waiting.
        """
        return self._crew.stream(read_grid, source, step_seconds, longest_side, first_step, frame_rate)

    def call(self, function: Callable[..., Any], source: Source, *arguments: object) -> Any:
        """Run `function(source, *arguments)` in a worker, which imports the function's module."""
        crew = self._crew
        with crew.places:
            [result] = crew.stream(function, source, *arguments)
        return result

    def _threads(self) -> int:
        return max(1, min(_MAX_THREADS_A_CLIP, core_count() // (self._crew.busy_count + 1)))

    @property
    def _crew(self) -> "_Crew":
        # A forked child gets workers and locks of its own.
        return self._crews.get(os.getpid()) or self._crews.setdefault(os.getpid(), _Crew(self.size))


class _Crew:
    def __init__(self, size: int) -> None:
        self.places = threading.BoundedSemaphore(size)
        self._size = size
        # Reentrant, as the garbage collector may end an abandoned iterator at any moment.
        self._lock = threading.RLock()
        self._idle: list[Worker] = []
        self._busy: weakref.WeakSet[Worker] = weakref.WeakSet()
        self._log_once = lru_cache(_MAX_REMEMBERED_WARNINGS)(_log)

    @property
    def busy_count(self) -> int:
        return len(self._busy)

    def stream(self, function: Callable[..., Any], source: Source, *arguments: object) -> Iterator[Any]:
        # Videos in memory all go by one name, so their warnings cannot be told apart.
        log = _log if isinstance(source, bytes) else self._log_once
        with self.lend() as worker:
            yield from worker.stream(
                function, source, *arguments, log=lambda record: log(record.name, record.levelno, record.getMessage())
            )

    @contextmanager
    def lend(self) -> Iterator[Worker]:
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.is_ready]
            worker = self._idle.pop() if self._idle else Worker()
            self._busy.add(worker)
        try:
            yield worker
        finally:
            with self._lock:
                self._busy.discard(worker)
                if worker.is_ready and len(self._idle) <= self._size:
                    self._idle.append(worker)
                else:
                    worker.stop()

    def stop(self) -> None:
        with self._lock:
            for worker in [*self._idle, *self._busy]:
                worker.stop()
            self._idle = []


def _log(name: str, level: int, message: str) -> None:
    logging.getLogger(name).log(level, "%s", message)
