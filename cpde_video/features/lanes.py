"""Sharing the cores among clips. Cores that each take their own clip never wait for one another."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import islice
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

from cpde_core.parallel import ordered_map

T = TypeVar("T")
R = TypeVar("R")

MAX_LANES = 16


def in_lanes(function: Callable[[T], R], items: Iterable[T], count: int) -> Generator[R, None, None]:
    """Map over about `count` items, in order, on the threads that torch is allowed."""
    threads = torch.get_num_threads()
    lanes = min(MAX_LANES, threads, count)
    if lanes <= 1:
        yield from map(function, items)
        return
    executor = ThreadPoolExecutor(lanes, initializer=_limit_own_threads, initargs=(threads // lanes,))
    try:
        yield from ordered_map(executor, function, _made_on_one_thread(items), 2 * lanes)
    finally:
        executor.shutdown(cancel_futures=True)


def one_thread() -> AbstractContextManager[object]:
    """For small work beside a backbone, on whose cores OpenMP's other threads would go on spinning."""
    return _limit_own_threads(1)


def _made_on_one_thread(items: Iterable[T]) -> Iterator[T]:
    iterator = iter(items)
    while True:
        with one_thread():
            made = list(islice(iterator, 1))
        if not made:
            return
        yield made.pop()


def _limit_own_threads(count: int) -> AbstractContextManager[object]:
    """OpenMP's limit is each thread's own, whereas `torch.set_num_threads` would reach the caller's other threads."""
    # Torch sets that limit when a thread first uses it, so it must go first.
    torch.get_num_threads()
    return _openmp().limit(limits=count)


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
