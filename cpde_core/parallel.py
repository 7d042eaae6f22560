"""Sharing work among cores."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def core_count() -> int:
    """On a cluster, a job is often given far fewer cores than the machine has."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(executor: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Like `executor.map`, but at most `ahead` items in front of the reader, so that memory stays flat."""
    jobs = (executor.submit(function, item) for item in items)

    def results(pending: deque[Future[R]]) -> Iterator[R]:
        while pending:
            pending.extend(islice(jobs, 1))
            yield pending.popleft().result()

    return results(deque(islice(jobs, ahead)))


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """`itertools.batched`, which Python 3.11 lacks."""
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, size)), [])
