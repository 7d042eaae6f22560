"""The likeliest places of one action, whether or not they pass a threshold."""

import itertools
from collections.abc import Iterator

import torch.nn.functional as F
from torch import Tensor


def peaks(scores: Tensor, is_free: Tensor, usual_steps: float) -> Iterator[tuple[int, int, float]]:
    """The first row, the row after the last and the height of each peak of `scores` [N], best first.

    A peak is the highest within half a usual length, and extends over free rows while they stay above half its height.
    """
    half = max(round(usual_steps / 2), 1)
    smooth = F.avg_pool1d(scores[None], half // 2 * 2 + 1, 1, half // 2, count_include_pad=False)
    [tops] = ((smooth >= F.max_pool1d(smooth, 2 * half + 1, 1, half)) & (smooth > 0))[0].nonzero(as_tuple=True)
    heights, free = smooth[0].numpy(), is_free.numpy().copy()

    def extent(top: int, rows: range) -> int:
        is_high = (free[row] and heights[row] > heights[top] / 2 for row in rows[: 2 * half])
        return len(list(itertools.takewhile(bool, is_high)))

    for top in tops[smooth[0, tops].argsort(descending=True, stable=True)].tolist():
        if free[top]:
            start, stop = top + 1 - extent(top, range(top, -1, -1)), top + extent(top, range(top, len(free)))
            free[start:stop] = False
            yield start, stop, float(heights[top])
