"""Episodes scored by matching frames."""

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

_DISTANCES_PER_CHUNK = 2**21
# Few enough to stay in the processor's cache.
_GATHERED_FLOATS = 2**18


class MatchingScorer:
    """A class's score is minus the mean distance to its examples, among the clips of `frames` [N, T, D]."""

    def __init__(self, frames: Tensor, matcher: MatcherName, expected_pairs: int) -> None:
        self._frames = F.normalize(frames, dim=2)
        self._match = MATCHERS[matcher]
        self._all = None
        if is_gram_worthwhile(len(frames), expected_pairs):
            rows = self._frames.split(max(1, _DISTANCES_PER_CHUNK // (len(frames) * frames.shape[1] ** 2)))
            self._all = torch.cat([self._matched(_cosines(chunk[None], self._frames[None]))[0] for chunk in rows])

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

    def _gathered(self, rows: Tensor) -> Tensor:
        return self._frames.index_select(0, rows.flatten()).unflatten(0, rows.shape)

    def _matched(self, cosines: Tensor) -> Tensor:
        """[E, Q, T, S, T] → distances [E, Q, S]."""
        return self._match(1 - cosines.permute(2, 4, 0, 1, 3).contiguous())


def _cosines(queries: Tensor, support: Tensor) -> Tensor:
    """Unit vectors [E, Q, T, D] and [E, S, T, D] → [E, Q, T, S, T]."""
    return torch.einsum("eqid,esjd->eqisj", queries, support)
