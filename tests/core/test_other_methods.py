"""Matching and transductive methods, each against a plain loop."""

import itertools
import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from cpde_core import CpdeError, evaluate_episodes, sample_episodes
from cpde_core.fewshot.matching.scorer import MatchingScorer
from cpde_core.fewshot.transductive import tim

LABELS = torch.arange(6).repeat(30)


def every_path(distances):
    """OTAM in one direction, by listing the paths."""
    rows, columns = distances.shape
    paths = (path for path in itertools.product(range(rows), repeat=columns) if set(np.diff(path)) <= {0, 1})
    return -0.1 * math.log(sum(math.exp(-distances[path, range(columns)].sum() / 0.1) for path in paths))


PLAIN = {
    "otam": lambda distances: every_path(distances) + every_path(distances.T),
    "bi_mhm": lambda distances: np.mean([min(row) for row in distances]) + np.mean([min(row) for row in distances.T]),
}


@pytest.mark.parametrize("expected_pairs", [0, 10**9])
@pytest.mark.parametrize("name", PLAIN)
def test_matchers_agree_with_a_plain_loop(monkeypatch, name, expected_pairs):
    monkeypatch.setattr("cpde_core.fewshot.matching.scorer._FRAMES_PER_TILE", 12)
    torch.manual_seed(0)
    frames = F.normalize(torch.randn(18, 3, 5), dim=2)
    [batch] = sample_episodes(LABELS[:18].tolist(), 2, 2, 1, 3, seed=0)
    scores = MatchingScorer(3 * frames, name, expected_pairs).scores(batch, torch.eye(2).repeat_interleave(2, 0))
    for found, support, queries in zip(scores, batch.support, batch.query, strict=True):
        distances = [[PLAIN[name]((1 - frames[q] @ frames[s].T).numpy()) for s in support] for q in queries]
        assert np.allclose(found, -np.reshape(distances, (2, 2, 2)).mean(2), atol=1e-4)


def test_only_otam_sees_the_order_of_frames():
    torch.manual_seed(0)
    orders = torch.tensor(list(itertools.permutations(range(3))))[LABELS]
    frames = torch.eye(3)[orders] + 0.05 * torch.randn(180, 3, 3)
    otam, bi_mhm = (evaluate_episodes(frames, LABELS, episodes=200, classifier=name).accuracy for name in PLAIN)
    assert otam > 95 and bi_mhm < 30
    with pytest.raises(CpdeError, match=r"\[180, T, D\]"):
        evaluate_episodes(frames[:, 0], LABELS, classifier="otam")


def test_tim_agrees_with_the_papers_updates_on_explicit_vectors():
    torch.manual_seed(0)
    raw, one_hot = F.normalize(torch.randn(3, 20).repeat(6, 1) + 1.5 * torch.randn(18, 20)), torch.eye(3).repeat(2, 1)
    support, queries = F.normalize(raw - raw.mean(0)).split([6, 12])
    weights = one_hot.T @ support / 2
    for _ in range(150):
        on_support, on_queries = ((-7.5 * torch.cdist(each, weights) ** 2).softmax(1) for each in (support, queries))
        latent = F.normalize(on_queries**1.1 / (on_queries**1.1).sum(0).sqrt(), p=1)
        terms = (0.1 / 1.1, support, one_hot, on_support), (6 / 12, queries, latent, on_queries)
        above = sum(share * (y.T @ z + p.sum(0)[:, None] * weights - p.T @ z) for share, z, y, p in terms)
        weights = above / sum(share * y.sum(0)[:, None] for share, _, y, _ in terms)
    expected = (-7.5 * torch.cdist(queries, weights) ** 2).softmax(1)
    assert torch.allclose(tim((raw @ raw.T)[None], one_hot)[0].softmax(1), expected, atol=1e-3)


def test_tim_gains_from_balanced_queries_more_than_from_unbalanced():
    torch.manual_seed(0)
    embeddings = 0.6 * torch.randn(6, 40)[LABELS] + torch.randn(180, 40)

    def gain(dirichlet):
        options = {"queries": 10, "episodes": 100, "dirichlet": dirichlet}
        ours, plain = (
            evaluate_episodes(embeddings, LABELS, classifier=name, **options) for name in ("tim", "prototype")
        )
        return ours.accuracy - plain.accuracy

    assert gain(None) > max(5, gain(0.5) + 5)


def test_unbalanced_queries_have_the_spread_of_a_dirichlet_multinomial():
    [batch] = sample_episodes(LABELS.tolist(), 5, 1, 5, 2000, 0, dirichlet=2)
    counts = (LABELS[batch.query][:, :, None] == batch.classes[:, None]).sum(1).float()
    assert (counts.sum(1) == 25).all()
    assert all(len(set(rows)) == 30 for rows in torch.cat([batch.support, batch.query], 1).tolist())
    assert counts.var().item() == pytest.approx(25 * 0.2 * 0.8 * (25 + 10) / (1 + 10), rel=0.1)
