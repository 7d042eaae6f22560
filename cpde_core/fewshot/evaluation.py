"""Accuracy over many few-shot episodes, from embeddings that are computed once."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.classifiers import Classifier, ClassifierName
from cpde_core.fewshot.episodes import Episodes, sample_episodes
from cpde_core.fewshot.matching.scorer import MATCHERS, MatcherName, MatchingScorer
from cpde_core.fewshot.names import ClassNames
from cpde_core.fewshot.scoring import Scorer
from cpde_core.fewshot.transductive import tim
from cpde_core.fewshot.views import Views

# Batches of about this size stay in the processor's cache.
_FLOATS_PER_BATCH = 2_000_000

EpisodeClassifier = ClassifierName | MatcherName | Literal["tim"]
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
    classifier: EpisodeClassifier | Classifier = "prototype",
    top_k: int = 1,
    groups: Labels | None = None,
    views: Views | None = None,
    names: ClassNames | None = None,
    dirichlet: float | None = None,
) -> EpisodeResult:
    """Classify the queries of random episodes. The episodes depend only on the labels, sizes and seed.

    Args:
        embeddings: [N, D]; or, for `otam` and `bi_mhm`, frame features [N, T, D].
        labels: N class names or numbers.
        queries: For each class of an episode.
        classifier: A name, or a function like those in `classifiers`.
        top_k: A query counts as right if its class is among so many of the best.
        groups: N source names. No source is then both support and query in an episode.
        views: How the channels divide, such as a recogniser's `views`. By default they are one view.
        names: The classes' names as evidence, in the sorted order of the labels.
        dirichlet: Makes the queries unbalanced; see `sample_episodes`.
    """
    vectors, labels = torch.as_tensor(embeddings).detach().to("cpu", torch.float32), _as_list(labels)
    axes = "T, D" if classifier in MATCHERS else "D"
    if vectors.ndim != 2 + (classifier in MATCHERS) or len(vectors) != len(labels):
        raise CpdeError(f"Expected embeddings [{len(labels)}, {axes}], one for each label, not {list(vectors.shape)}.")
    if not vectors.flatten(1).sum(1).isfinite().all():
        raise CpdeError("The embeddings hold NaN or infinite values.")
    if episodes < 1 or not 1 <= top_k < max(2, way):
        raise CpdeError(f"Evaluation needs episodes ≥ 1 and 1 ≤ top_k < way, not {episodes} and {top_k}.")
    batches = sample_episodes(
        labels, way, shot, queries, episodes, seed, None if groups is None else _as_list(groups), dirichlet
    )
    one_hot = torch.eye(way).repeat_interleave(shot, 0)
    score, floats = _scoring(vectors, classifier, views, names, one_hot, way * queries, episodes)
    class_of_row, class_count = (
        torch.from_numpy(np.unique(np.asarray(labels), return_inverse=True)[1]),
        len(set(labels)),
    )
    confusion, accuracies = torch.zeros(class_count, class_count, dtype=torch.long), []
    for batch in (part for drawn in batches for part in drawn.split(max(1, _FLOATS_PER_BATCH // floats))):
        scores, truth = score(batch), class_of_row[batch.query]
        places = scores.argmax(2, keepdim=True) if top_k == 1 else scores.topk(top_k).indices
        best = batch.classes.gather(1, places.flatten(1)).view_as(places)
        accuracies.append((best == truth[..., None]).any(2).double().mean(1))
        cells = (truth * class_count + best[..., 0]).flatten()
        confusion.view(-1).index_add_(0, cells, torch.ones_like(cells))
    percentages = 100 * torch.cat(accuracies)
    ci95 = 1.96 * float(percentages.std(correction=0)) / math.sqrt(episodes)
    return EpisodeResult(way, shot, float(percentages.mean()), ci95, confusion)


def _scoring(
    vectors: Tensor,
    classifier: EpisodeClassifier | Classifier,
    views: Views | None,
    names: ClassNames | None,
    one_hot: Tensor,
    queries: int,
    episodes: int,
) -> tuple[Callable[[Episodes], Tensor], int]:
    """What scores a batch of episodes, and how many floats each of them takes."""
    support = len(one_hot)
    if names and classifier in ("tim", *MATCHERS):
        raise CpdeError(f"Class names cannot be combined with the classifier {classifier}.")
    if classifier == "otam" or classifier == "bi_mhm":
        matcher = MatchingScorer(vectors, classifier, episodes * support * queries)
        return lambda batch: matcher.scores(batch, one_hot), matcher.floats_per_episode(support, queries)
    if classifier == "tim":
        joint = Scorer(vectors, views, None, episodes * (support + queries) ** 2)
        return lambda batch: tim(joint.joint_cosines(batch, one_hot), one_hot), joint.floats_per_episode(
            support + queries, 0
        )
    scorer = Scorer(vectors, views, names, episodes * support * (support + queries))
    return lambda batch: scorer.scores(batch, one_hot, classifier).total, scorer.floats_per_episode(support, queries)


def _as_list(labels: Labels) -> list[Hashable]:
    return labels.tolist() if isinstance(labels, Tensor | np.ndarray) else list(labels)
