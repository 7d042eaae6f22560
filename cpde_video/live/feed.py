"""A source's frames as they come, through as many connections as it takes."""

import itertools
import logging
import math
import os
import pickle
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, Self

from cpde_core.errors import CpdeError
from cpde_video.decoding.frames import GridFrame
from cpde_video.decoding.source import VideoError, check_frame_rate
from cpde_video.decoding.worker import end_process, start_process
from cpde_video.footage.settings import STEPS_PER_SECOND
from cpde_video.live.backlog import Arrival, Backlog
from cpde_video.live.messages import REQUEST_VARIABLE, Ending, Notice, Request
from cpde_video.live.source import LiveSource

logger = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS, MAX_PAUSE_SECONDS = 0.5, 30
# A source that has never given a picture is more likely mistyped than down.
MAX_FIRST_TRIES = 3
# A connection that gives this many frames has made up for the failures before it.
_STEADY_STEPS = 5 * STEPS_PER_SECOND
_WAKING_SECONDS = 0.2


class Feed:
    """Reads from the moment that it is made, until `close`. Iterating gives frames, and None at each break.

    Args:
        frame_rate: To ask of a camera, or that of a bare stream, which has no times.
        give_up_seconds: How long to go on reconnecting after the last picture.
    """

    def __init__(
        self, source: str | int | os.PathLike[str], frame_rate: float | None = None, give_up_seconds: float = math.inf
    ) -> None:
        check_frame_rate(frame_rate)
        if not give_up_seconds >= 0:
            raise CpdeError(f"The time before giving up must be 0 seconds or more, not {give_up_seconds}.")
        self.source = LiveSource.of(source)
        self._request, self._give_up_seconds = Request(self.source, frame_rate), give_up_seconds
        self._backlog = Backlog(awaits_reader=self.source.kind == "pipe")
        self._closed, self._starting = threading.Event(), threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._is_stopping = False
        self._next_step, self._last_arrival = 0, time.monotonic()
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Arrival | None]:
        while not self._is_stopping:
            item = self._backlog.get(_WAKING_SECONDS)
            if isinstance(item, StopIteration) or self._is_stopping:
                return
            if isinstance(item, BaseException):
                raise item
            if isinstance(item, Notice):
                logger.warning("%s %s", self.source.name, item.text)
                if item.is_break:
                    yield None
            elif item:
                yield item

    def stop(self) -> None:
        """End the iteration, from any thread or a signal's handler."""
        self._is_stopping = True

    def close(self) -> None:
        self.stop()
        self._backlog.close()
        with self._starting:
            self._closed.set()
            if self._process:
                self._process.kill()
                self._process.wait()

    def _read(self) -> None:
        try:
            self._reconnect()
            self._backlog.put(StopIteration())
        except Exception as error:
            self._backlog.put(error)

    def _reconnect(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        for tries in itertools.count(1):
            ending, steps = self._connect()
            if self._closed.is_set() or (ending.failure is None and self._next_step):
                return
            failure = ending.failure or "no frame can be decoded. If it is an MP4 file, name it instead of piping it."
            is_hopeless = not self._next_step and (tries == MAX_FIRST_TRIES or not ending.may_pass)
            is_overdue = time.monotonic() - self._last_arrival >= self._give_up_seconds
            if ending.is_final or not ending.failure or is_hopeless or is_overdue:
                raise VideoError(self.source.name, failure)
            pause = _FIRST_PAUSE_SECONDS if steps >= _STEADY_STEPS else pause
            if self._next_step:
                self._backlog.put(Notice(f"is lost: {failure} Trying again in {pause:g} s.", is_break=True))
            self._closed.wait(pause)
            pause = min(2 * pause, MAX_PAUSE_SECONDS)

    def _connect(self) -> tuple[Ending, int]:
        """How the connection ended, and how many frames it gave."""
        with self._standard_input() as stdin, self._starting:
            if self._closed.is_set():
                return Ending(), 0
            request = {REQUEST_VARIABLE: pickle.dumps(self._request).hex()}
            process = self._process = start_process("cpde_video.live.capture", stdin, **request)
        assert process.stdout
        steps = offset = 0
        try:
            while not isinstance(message := pickle.load(process.stdout), Ending):
                if isinstance(message, GridFrame):
                    offset, steps = offset if steps else self._step_now(), steps + 1
                    self._next_step, self._last_arrival = offset + message.step + 1, time.monotonic()
                    message = Arrival(replace(message, step=offset + message.step), datetime.now().astimezone())
                self._backlog.put(message)
        except (EOFError, pickle.UnpicklingError):
            message = Ending("the decoder crashed or was killed.", is_final=self.source.kind == "pipe")
        finally:
            end_process(process)
        return message, steps

    def _step_now(self) -> int:
        """The stream's time goes on through an outage."""
        missed = math.ceil((time.monotonic() - self._last_arrival) * STEPS_PER_SECOND)
        return self._next_step + missed if self._next_step else 0

    def _standard_input(self) -> AbstractContextManager[IO[bytes] | int | None]:
        """A path is opened here, as that of a shell's `<(...)` means nothing to another process."""
        if self.source.kind != "pipe":
            return nullcontext(subprocess.DEVNULL)
        return nullcontext() if self.source.location == "-" else Path(self.source.location).open("rb")
