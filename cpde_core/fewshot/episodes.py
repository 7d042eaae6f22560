"""Seeded few-shot episodes, drawn many at a time."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cpde_core.errors import CpdeError, some_of

# Fixed, because the episodes of a seed depend on it.
_DRAWN_AT_ONCE = 2000


@dataclass(frozen=True)
class Episodes:
    """A batch of E episodes. Classes are numbered in the sorted order of their labels."""

    classes: Tensor  # [E, way]
    support: Tensor  # [E, way × shot] rows of the data, class by class
    query: Tensor  # [E, way × queries] likewise

    def split(self, size: int) -> Iterator["Episodes"]:
        return map(Episodes, self.classes.split(size), self.support.split(size), self.query.split(size))


def check_episodes(labels: Sequence[Hashable], way: int, shot: int, queries: int) -> None:
    """Say which class stands in the way, if such episodes cannot be drawn."""
    if way < 2 or shot < 1 or queries < 1:
        raise CpdeError(f"Episodes need way ≥ 2, shot ≥ 1 and queries ≥ 1, not {way}, {shot} and {queries}.")
    sizes = Counter(labels)
    if len(sizes) < way:
        raise CpdeError(
            f"{way}-way episodes need {way} classes, and there are {len(sizes)} ({some_of(sizes)}). Lower `way`."
        )
    if small := [f"{label!r} has {size}" for label, size in sizes.items() if size < shot + queries]:
        raise CpdeError(
            f"{shot}-shot episodes with {queries} queries need {shot + queries} examples a class, "
            f"but {some_of(small)}. Add examples, or lower the shots or queries."
        )


def sample_episodes(
    labels: Sequence[Hashable],
    way: int,
    shot: int,
    queries: int,
    episodes: int,
    seed: int,
    groups: Sequence[Hashable] | None = None,
    dirichlet: float | None = None,
) -> Iterator[Episodes]:
    """Yield batches of episodes. They depend only on these arguments. No group is on both sides of an episode.

    With `dirichlet`, the way × `queries` queries are shared among the classes in proportions that are drawn from a
    Dirichlet distribution of that concentration (Veilleux et al., NeurIPS 2021), as far as the smallest class allows.
    """
    check_episodes(labels, way, shot, queries)
    if dirichlet is None:
        return _balanced(labels, way, shot, queries, episodes, seed, groups)
    if groups is not None or not dirichlet > 0:
        raise CpdeError("Unbalanced queries need a concentration above 0, and cannot keep source videos apart.")
    spare, random = min(way * queries, min(Counter(labels).values()) - shot), np.random.default_rng([seed, 1])
    return (
        _unbalance(batch, way * queries, dirichlet, random)
        for batch in _balanced(labels, way, shot, spare, episodes, seed, None)
    )


def _unbalance(batch: Episodes, count: int, dirichlet: float, random: np.random.Generator) -> Episodes:
    """Each class's queries arrive at a rate of its own, and the first `count` are kept. That is a multinomial draw."""
    episodes, way = batch.classes.shape
    waits = random.exponential(size=(episodes, way, batch.query.shape[1] // way))
    arrivals = waits.cumsum(2) / (random.gamma(dirichlet, size=(episodes, way, 1)) + 1e-300)
    first = torch.from_numpy(arrivals.reshape(episodes, -1).argsort(1)[:, :count]).sort(1).values
    return Episodes(batch.classes, batch.support, batch.query.gather(1, first))


def _balanced(
    labels: Sequence[Hashable],
    way: int,
    shot: int,
    queries: int,
    episodes: int,
    seed: int,
    groups: Sequence[Hashable] | None,
) -> Iterator[Episodes]:
    names, class_of_row, sizes = np.unique(np.asarray(labels), return_inverse=True, return_counts=True)
    rows_by_class = np.argsort(class_of_row, kind="stable")
    starts = sizes.cumsum() - sizes
    if groups is not None:
        group_of_row = np.unique(np.asarray(groups), return_inverse=True)[1]
        members = dict(zip(names.tolist(), np.split(rows_by_class, starts[1:]), strict=True))
    random = np.random.default_rng(seed)
    for done in range(0, episodes, _DRAWN_AT_ONCE):
        classes = _distinct(random, np.full(min(_DRAWN_AT_ONCE, episodes - done), len(names)), way)
        if groups is None:
            rows = rows_by_class[starts[classes, None] + _distinct(random, sizes[classes], shot + queries)]
        else:
            chosen = ({name: members[name] for name in names[episode].tolist()} for episode in classes)
            rows = np.stack([_draw_apart(random, each, group_of_row, shot, queries) for each in chosen])
        drawn = torch.from_numpy(rows)
        yield Episodes(torch.from_numpy(classes), drawn[..., :shot].flatten(1), drawn[..., shot:].flatten(1))


def _distinct(random: np.random.Generator, sizes: np.ndarray, count: int) -> np.ndarray:
    """For each size n, `count` distinct numbers below n, by Floyd's algorithm: the cost ignores n."""
    drawn = np.empty((count, *sizes.shape), np.int32)
    for step in range(count):
        highest = sizes - count + step
        candidate = (random.random(sizes.shape) * (highest + 1)).astype(np.int32)
        drawn[step] = np.where((drawn[:step] == candidate).any(0), highest, candidate)
    return random.permuted(np.moveaxis(drawn, 0, -1).astype(np.int64, order="C"), axis=-1)


def _draw_apart(
    random: np.random.Generator, members: dict[str, np.ndarray], groups: np.ndarray, shot: int, queries: int
) -> np.ndarray:
    """One episode, [way, shot + queries]. All classes rank the groups alike, so queries use up few of them."""
    for _ in range(100):
        rank = random.random(groups.max() + 1)
        shuffled = [random.permutation(rows) for rows in members.values()]
        query = np.stack([rows[rank[groups[rows]].argsort(kind="stable")[:queries]] for rows in shuffled])
        is_free = np.ones(len(rank), bool)
        is_free[groups[query]] = False
        free = [random.permutation(rows[is_free[groups[rows]]]) for rows in shuffled]
        if min(map(len, free)) >= shot:
            return np.hstack([np.stack([rows[:shot] for rows in free]), query])
    name, rows = min(zip(members, free, strict=True), key=lambda pair: len(pair[1]))
    raise CpdeError(
        f"Class {name!r} has {len(rows)} examples outside its queries' source videos, and {shot} are needed. "
        "Add examples from other sources, or lower the shots."
    )
