"""Every window's score for every action, as CSV in pieces."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cpde_core.reports.tables import csv_rows

_ROWS_A_PIECE = 4096


@dataclass(frozen=True)
class WindowScores:
    """Some or all of one video's windows."""

    path: Path
    times: np.ndarray  # [windows], the middle of each, in seconds
    scores: np.ndarray  # [windows, labels]


def window_scores_csv(labels: Sequence[str], blocks: Iterable[WindowScores]) -> Iterator[str]:
    """`blocks` are taken one at a time, so `write_output` can store hours of them in flat memory."""
    yield csv_rows([("path", "time", *labels)])
    for block in blocks:
        for first in range(0, len(block.times), _ROWS_A_PIECE):
            part = slice(first, first + _ROWS_A_PIECE)
            times, scores = block.times[part].astype(float).round(3), block.scores[part].astype(float).round(4)
            yield csv_rows((str(block.path), *row) for row in np.column_stack([times, scores]).tolist())
