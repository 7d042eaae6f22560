"""The worker's side of the pipe."""

import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import BinaryIO

import cpde_video.decoding.clip  # noqa: F401 (imports the decoders while the caller is busy with other things)
from cpde_core.errors import CpdeError
from cpde_core.parallel import ordered_map
from cpde_video.decoding.source import NO_MEMORY, VideoError

# How far an iterator runs in front of its reader.
_MAX_ITEMS_AHEAD = 64


def serve() -> None:
    """Each answer goes with what was logged before it. An exception, or the class `StopIteration`, ends a job."""
    answers = private_stdout()
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    logger = logging.getLogger("cpde_video")
    logger.addHandler(QueueHandler(records))
    logger.setLevel(logging.INFO)

    def send(answer: object) -> None:
        pickle.dump(([records.get() for _ in range(records.qsize())], answer), answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()

    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        folder, function, source, arguments = pickle.load(sys.stdin.buffer)
        try:
            if folder:
                os.chdir(folder)
            _send_all(function(source, *arguments), send)
            send(StopIteration)
        except CpdeError as error:
            send(error)
        except MemoryError:
            send(VideoError(source, NO_MEMORY))
        except Exception as error:
            send(VideoError(source, f"{str(error) or type(error).__name__}."))


def private_stdout() -> BinaryIO:
    """The pipe to the parent. What libraries print from now on goes to stderr."""
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return pipe


def _send_all(result: object, send: Callable[[object], None]) -> None:
    if not isinstance(result, Iterator):
        send(result)
        return
    with ThreadPoolExecutor(1) as executor:
        for item in ordered_map(executor, lambda items: next(items, None), repeat(result), _MAX_ITEMS_AHEAD):
            if item is None:
                break
            send(item)
