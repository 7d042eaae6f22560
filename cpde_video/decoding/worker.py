"""Decoding in another process, so that a decoder that hangs or crashes costs one clip and a bounded time.

`multiprocessing` would run the user's script again in each worker, and can leave workers behind after a kill.
These read their jobs from a pipe, and so end when their parent does. Only our own processes write the pickles.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from cpde_core.errors import CpdeError
from cpde_video.decoding.source import Source, VideoError, file_of

_SIGKILL = 9
_PATIENCE_SECONDS = 30
_PATIENCE_SECONDS_PER_MEGABYTE = 2
# Ctrl-C reaches the whole process group, and is the caller's to handle.
_BOOTSTRAP = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    "from {module} import serve; serve()"
)


class Worker:
    """One process, which does one job at a time. It ends on `stop`, on garbage collection, and at exit."""

    def __init__(self) -> None:
        self._process = start_process("cpde_video.decoding.serve", subprocess.PIPE)
        self._is_in_job = False
        self.stop = weakref.finalize(self, end_process, self._process)
        _WORKERS.add(self)

    @property
    def is_ready(self) -> bool:
        """False once it has died, or been left in the middle of a job."""
        return not self._is_in_job and self._process.poll() is None

    def stream(
        self,
        function: Callable[..., Any],
        source: Source,
        *arguments: object,
        log: Callable[[logging.LogRecord], None],
    ) -> Iterator[Any]:
        """Yield the result of `function(source, *arguments)`, or each item if that is an iterator."""
        path = file_of(source)
        folder = Path.cwd() if path and not path.is_absolute() else None
        job, patience = pickle.dumps((folder, function, source, arguments)), _patience(source)
        self._is_in_job = True
        while True:
            records, answer = self._exchange(job, source, patience)
            job = b""
            self._is_in_job = not (answer is StopIteration or isinstance(answer, CpdeError))
            for record in records:
                log(record)
            if isinstance(answer, CpdeError):
                raise answer
            if answer is StopIteration:
                return
            yield answer

    def _exchange(self, job: bytes, source: Source, patience: float) -> tuple[list[logging.LogRecord], Any]:
        process = self._process
        assert process.stdin and process.stdout
        has_given_up = threading.Event()

        def give_up() -> None:
            has_given_up.set()
            process.kill()

        timer = threading.Timer(patience, give_up)
        timer.daemon = True
        try:
            timer.start()
            process.stdin.write(job)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            if not self.stop.alive:
                raise VideoError(source, "the decoders were closed while they read it.") from None
            if not has_given_up.is_set() and _was_killed(process):
                raise VideoError(source, "the system killed its decoder, as it does when memory runs out.") from None
            reason = f"the decoder crashed, or hung for {patience:.0f} s (CPDE_DECODE_SECONDS sets the wait)."
            raise VideoError(source, reason) from None
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()

    def _disown(self) -> None:
        """In a forked child, let go of the parent's worker without ending it."""
        self.stop.detach()
        self._process.returncode = 0
        for pipe in (self._process.stdin, self._process.stdout):
            # The buffer's lock may belong to a thread that the child does not have.
            pipe.raw.close()  # type: ignore[union-attr]


def start_process(module: str, stdin: int | IO[bytes] | None, **environment: str) -> subprocess.Popen[bytes]:
    """Run the `serve` of a module."""
    return subprocess.Popen(
        [sys.executable, "-c", _BOOTSTRAP.format(module=module), *map(str, sys.path)],
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # where decoders print their complaints
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment,
    )


def end_process(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()


def _was_killed(process: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        return process.wait(1) == -_SIGKILL
    return False


def _patience(source: Source) -> float:
    if setting := os.environ.get("CPDE_DECODE_SECONDS"):
        return float(setting)
    size = len(source) if isinstance(source, bytes) else 0
    if path := file_of(source):
        with suppress(OSError, ValueError):
            size = path.stat().st_size
    return _PATIENCE_SECONDS + _PATIENCE_SECONDS_PER_MEGABYTE * size / 1e6


def _disown_workers() -> None:
    for worker in list(_WORKERS):
        worker._disown()


_WORKERS: weakref.WeakSet[Worker] = weakref.WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_workers)
