"""Decoding in another process, so that a decoder that hangs or crashes costs one clip and a bounded time.

`multiprocessing` would run the user's script again in each worker, and can leave workers behind after a kill.
These read their jobs from a pipe, and so end when their parent does. Only our own processes write the pickles.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from cpde_video.decoding.source import VideoError, VideoRange

T = TypeVar("T")

_PATIENCE_SECONDS = 30
_PATIENCE_SECONDS_PER_MEGABYTE = 2
_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[1:]; from cpde_video.decoding.worker import serve; serve()"


class Worker:
    """One process, started at once, and again after it dies."""

    def __init__(self) -> None:
        self._process = self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def call(self, function: Callable[..., T], source: Path | VideoRange, *arguments: object) -> T:
        """Return `function(source, *arguments)`, or raise `VideoError`."""
        [result] = self._results(function, source, arguments)
        return result

    def stream(self, function: Callable[..., Iterator[T]], source: Path, *arguments: object) -> Iterator[T]:
        """Like `call`, for a generator. The worker runs ahead only as far as the pipe holds."""
        return self._results(function, source, arguments)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()

    def _results(self, function: Callable[..., Any], source: Path | VideoRange, arguments: tuple) -> Iterator[Any]:
        if self._process.poll() is not None:
            self.stop()
            self._process = self._start()
        process, patience = self._process, _patience(source)
        assert process.stdin and process.stdout
        job: bytes = pickle.dumps((function, source, *arguments))
        while True:
            timer = threading.Timer(patience, process.kill)
            timer.start()
            try:
                process.stdin.write(job)
                process.stdin.flush()
                job, result = b"", pickle.load(process.stdout)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                self.stop()
                reason = f"the decoder crashed, or hung for {patience:.0f} s (CPDE_DECODE_SECONDS sets the wait)."
                raise VideoError(source, reason) from None
            finally:
                timer.cancel()
            if result is StopIteration:
                return
            if isinstance(result, Exception):
                raise result
            yield result

    @staticmethod
    def _start() -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Decoders print their complaints, and a worker that Ctrl-C reaches would print a traceback.
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )


def serve() -> None:
    """The worker's side. An exception, or the class `StopIteration`, ends each answer."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(answer: object) -> None:
        pickle.dump(answer, answers)
        answers.flush()

    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        function, source, *arguments = pickle.load(sys.stdin.buffer)
        try:
            result = function(source, *arguments)
            for item in result if isinstance(result, Iterator) else [result]:
                send(item)
            send(StopIteration)
        except Exception as error:
            send(error if isinstance(error, VideoError) else VideoError(source, f"{error or type(error).__name__}."))


def _patience(source: Path | VideoRange) -> float:
    if setting := os.environ.get("CPDE_DECODE_SECONDS"):
        return float(setting)
    path = Path(source.path if isinstance(source, VideoRange) else source)
    megabytes = path.stat().st_size / 1e6 if path.is_file() else 0
    return _PATIENCE_SECONDS + _PATIENCE_SECONDS_PER_MEGABYTE * megabytes
