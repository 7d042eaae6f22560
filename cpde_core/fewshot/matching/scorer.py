"""Episodes scored by matching frames."""

import itertools
from collections.abc import Callable
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.fewshot.episodes import Episodes
from cpde_core.fewshot.kernel import is_gram_worthwhile
from cpde_core.fewshot.matching.bi_mhm import bi_mhm
from cpde_core.fewshot.matching.otam import otam

MatcherName = Literal["otam", "bi_mhm"]

MATCHERS: dict[MatcherName, Callable[[Tensor], Tensor]] = {"otam": otam, "bi_mhm": bi_mhm}

# Both few enough to stay in the processor's cache.
_FRAMES_PER_TILE, _GATHERED_FLOATS = 768, 2**18


class MatchingScorer:
    """A class's score is minus the mean distance to its examples, among the clips of `frames` [N, T, D]."""

    def __init__(self, frames: Tensor, matcher: MatcherName, expected_pairs: int) -> None:
        self._frames = F.normalize(frames, dim=2)
        self._match = MATCHERS[matcher]
        self._all = self._all_distances() if is_gram_worthwhile(len(frames), expected_pairs) else None

    def floats_per_episode(self, support: int, queries: int) -> int:
        return support * queries * (1 if self._all is not None else 8 * self._frames.shape[1] ** 2)

    def scores(self, episodes: Episodes, one_hot: Tensor) -> Tensor:
        """[E, Q, way]."""
        if self._all is None:
            step = max(1, _GATHERED_FLOATS // (episodes.support.shape[1] * self._frames[0].numel()))
            pairs = zip(episodes.query.split(step), episodes.support.split(step), strict=True)
            distances = self._matched(torch.cat([_cosines(*map(self._gathered, rows)) for rows in pairs]))
        else:
            distances = self._all[episodes.query[:, :, None], episodes.support[:, None]]
        return -distances @ (one_hot / one_hot.sum(0))

    def _all_distances(self) -> Tensor:
        """[N, N]. A match is the same either way round, so half of them serve."""
        count, length, _ = self._frames.shape
        step = max(1, _FRAMES_PER_TILE // length)
        tiles = [slice(start, start + step) for start in range(0, count, step)]
        distances = self._frames.new_empty(count, count)
        for rows, columns in itertools.combinations_with_replacement(tiles, 2):
            [tile] = self._matched(_cosines(self._frames[None, rows], self._frames[None, columns]))
            distances[rows, columns], distances[columns, rows] = tile, tile.T
        return distances

    def _gathered(self, rows: Tensor) -> Tensor:
        return self._frames.index_select(0, rows.flatten()).unflatten(0, rows.shape)

    def _matched(self, cosines: Tensor) -> Tensor:
        """[E, Q, T, S, T] → distances [E, Q, S]."""
        return self._match(1 - cosines.permute(2, 4, 0, 1, 3).contiguous())


def _cosines(queries: Tensor, support: Tensor) -> Tensor:
    """Unit vectors [E, Q, T, D] and [E, S, T, D] → [E, Q, T, S, T]."""
    return torch.einsum("eqid,esjd->eqisj", queries, support)
