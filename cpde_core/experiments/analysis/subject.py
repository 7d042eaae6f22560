"""What the figures need to know about a run."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.classifiers import ClassifierName
from cpde_core.fewshot.evaluation import EpisodeResult, evaluate_episodes
from cpde_core.fewshot.views import Views
from cpde_core.training.runs import Run

T = TypeVar("T")
Side = Literal["known", "new"]

MAX_EXAMPLES: dict[Side, int] = {"known": 1000, "new": 5000}
EPISODES = 2000


@dataclass(frozen=True)
class FigureWithData:
    """A figure, with the numbers behind it; the first row names the columns."""

    figure: Figure
    table: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Embedded:
    labels: list[str]
    embeddings: Tensor  # [N, channels]
    primitives: Tensor  # [N, D]: what the run's classifier was trained on


@dataclass(frozen=True)
class Subject:
    """A run, with examples of the classes that it knows and of new ones.

    Attributes:
        heatmaps: From a side, a row of its data and directions [K, D] among the primitives:
            the example's picture, and a heatmap [K, h, w] on it for each direction.
        class_weights: W [classes, D], for a CPDE run.
        top: The number of each class's channels that ER enlarges.
        component_figure: CORL's Figure 4, for a run that has components.
    """

    run: Run
    data: Mapping[Side, Embedded]
    heatmaps: Callable[[Side, int, Tensor], tuple[np.ndarray, Tensor]]
    class_weights: Tensor | None = None
    top: int = 5
    views: Views | None = None
    component_figure: FigureWithData | None = None

    def episodes(self, vectors: Tensor, classifier: ClassifierName, views: Views | None = None) -> EpisodeResult:
        """On the new classes, with the way, shot and queries by which the run was validated."""
        sizes = self.run.training_settings().validation
        labels = self.data["new"].labels
        return evaluate_episodes(
            vectors, labels, sizes.way, sizes.shot, sizes.queries, EPISODES, classifier=classifier, views=views
        )


def balanced_sample(run: Run, side: Side, items: Sequence[T], labels: Sequence[str]) -> list[T]:
    """A seeded sample with about as many of each class, in the original order."""
    known = set(run.header.classes)
    if wrong := [label for label in labels if (label in known) != (side == "known")]:
        raise CpdeError(f"The class {wrong[0]!r} is not {side} to {run.folder}. Check the data and the split.")
    rows_of: dict[str, list[int]] = {}
    for row, label in enumerate(labels):
        rows_of.setdefault(label, []).append(row)
    quota, generator = max(20, MAX_EXAMPLES[side] // len(rows_of)), random.Random(0)
    chosen = (generator.sample(rows, min(quota, len(rows))) for rows in rows_of.values())
    return [items[row] for row in sorted(row for rows in chosen for row in rows)]
