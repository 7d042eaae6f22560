"""Accuracy over many few-shot episodes, from embeddings that are computed once."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.classifiers import ClassifierName
from cpde_core.fewshot.episodes import check_episodes, sample_episodes
from cpde_core.fewshot.names import ClassNames
from cpde_core.fewshot.scoring import Scorer
from cpde_core.fewshot.views import Views

# Batches of about this size stay in the processor's cache.
_FLOATS_PER_BATCH = 2_000_000

Labels = Sequence[Hashable] | Tensor | np.ndarray


@dataclass(frozen=True)
class EpisodeResult:
    way: int
    shot: int
    accuracy: float  # per cent
    ci95: float  # 1.96 standard errors of the mean over episodes, per cent
    # Counts of queries [true class, predicted class], in the sorted order of the labels.
    confusion: Tensor = field(repr=False, compare=False)


@torch.no_grad()
def evaluate_episodes(
    embeddings: Tensor | np.ndarray,
    labels: Labels,
    way: int = 5,
    shot: int = 1,
    queries: int = 1,
    episodes: int = 10_000,
    seed: int = 0,
    *,
    classifier: ClassifierName = "prototype",
    top_k: int = 1,
    groups: Labels | None = None,
    views: Views | None = None,
    names: ClassNames | None = None,
) -> EpisodeResult:
    """Classify the queries of random episodes. The episodes depend only on the labels, sizes and seed.

    Args:
        embeddings: [N, D].
        labels: N class names or numbers.
        queries: For each class of an episode.
        top_k: A query counts as right if its class is among so many of the best.
        groups: N source names. No source is then both support and query in an episode.
        views: How the channels divide, such as a recogniser's `views`. By default they are one view.
        names: The classes' names as evidence, in the sorted order of the labels.
    """
    vectors = torch.as_tensor(embeddings).detach().to("cpu", torch.float32)
    labels = _as_list(labels)
    if vectors.ndim != 2 or len(vectors) != len(labels):
        raise CpdeError(f"Expected embeddings [{len(labels)}, D], one for each label, not {list(vectors.shape)}.")
    if not vectors.sum(1).isfinite().all():
        raise CpdeError("The embeddings hold NaN or infinite values.")
    if episodes < 1 or not 1 <= top_k < max(2, way):
        raise CpdeError(f"Evaluation needs episodes ≥ 1 and 1 ≤ top_k < way, not {episodes} and {top_k}.")
    check_episodes(labels, way, shot, queries)
    batches = sample_episodes(labels, way, shot, queries, episodes, seed, None if groups is None else _as_list(groups))
    scorer = Scorer(vectors, views, names, episodes * way**2 * shot * (shot + queries))
    batch_size = max(1, _FLOATS_PER_BATCH // scorer.floats_per_episode(way * shot, way * queries))
    one_hot = torch.eye(way).repeat_interleave(shot, 0)
    truth = torch.arange(way).repeat_interleave(queries)
    class_count = len(set(labels))
    confusion, accuracies = torch.zeros(class_count, class_count, dtype=torch.long), []
    for batch in (part for drawn in batches for part in drawn.split(batch_size)):
        scores = scorer.scores(batch, one_hot, classifier).total
        best = scores.argmax(2, keepdim=True) if top_k == 1 else scores.topk(top_k).indices
        accuracies.append((best == truth[:, None]).any(2).double().mean(1))
        cells = (batch.classes[:, truth] * class_count + batch.classes.gather(1, best[..., 0])).flatten()
        confusion.view(-1).index_add_(0, cells, torch.ones_like(cells))
    percentages = 100 * torch.cat(accuracies)
    ci95 = 1.96 * float(percentages.std(correction=0)) / math.sqrt(episodes)
    return EpisodeResult(way, shot, float(percentages.mean()), ci95, confusion)


def _as_list(labels: Labels) -> list[Hashable]:
    return labels.tolist() if isinstance(labels, Tensor | np.ndarray) else list(labels)
