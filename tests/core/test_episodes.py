import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from cpde_core import CpdeError, View, evaluate_episodes
from cpde_core.fewshot import views
from cpde_core.fewshot.episodes import sample_episodes
from cpde_core.fewshot.scoring import Scorer
from cpde_core.fewshot.support_set import SupportSet

VIEWS = [View(name="plain", channels=4, gain=2), View(name="matrix", channels=12, rows=3, gain=2)]


def clusters(classes=8, each=12, channels=16, seed=0):
    torch.manual_seed(seed)
    labels = torch.arange(classes).repeat(each)
    return 0.7 * torch.randn(classes, channels)[labels] + torch.randn(len(labels), channels) + 0.5, labels


@pytest.mark.parametrize("seed", range(5))
def test_episodes_hold_distinct_examples_of_distinct_classes(seed):
    random = np.random.default_rng(seed)
    way, shot, queries = random.integers(2, 6), random.integers(1, 4), random.integers(1, 4)
    labels = torch.tensor(random.permutation(np.repeat(np.arange(6), random.integers(shot + queries, 12, 6))))
    [batch] = sample_episodes(labels.tolist(), way, shot, queries, 200, seed)
    assert torch.equal(labels[batch.support], batch.classes.repeat_interleave(int(shot), 1))
    assert torch.equal(labels[batch.query], batch.classes.repeat_interleave(int(queries), 1))
    assert all(len(set(rows)) == way * (shot + queries) for rows in torch.cat([batch.support, batch.query], 1).tolist())


def test_every_example_is_equally_likely_on_both_sides():
    batches = list(sample_episodes(list(range(4)) * 5, 2, 2, 1, 20_000, seed=0))
    for rows in (torch.cat([batch.support for batch in batches]), torch.cat([batch.query for batch in batches])):
        counts = rows.flatten().bincount().float()
        assert (counts / counts.mean() - 1).abs().max() < 0.08


def test_groups_are_never_on_both_sides_even_across_classes():
    labels, groups = [n // 12 for n in range(60)], torch.arange(60) % 6
    [batch] = sample_episodes(labels, 3, 4, 2, 100, 0, groups.tolist())
    assert not (groups[batch.support][:, :, None] == groups[batch.query][:, None]).any()
    with pytest.raises(CpdeError, match="outside its queries' source"):
        next(sample_episodes(labels, 3, 4, 2, 100, 0, labels))


@pytest.mark.parametrize(("shot", "top_k"), [(1, 1), (3, 1), (3, 2)])
def test_accuracy_and_interval_match_a_plain_loop(shot, top_k):
    embeddings, labels = clusters()
    [batch] = sample_episodes(labels.tolist(), 5, shot, 2, 300, seed=7)
    accuracies = []
    for support, query in zip(batch.support, batch.query, strict=True):
        prototypes = embeddings[support].view(5, shot, -1).mean(1)
        ranked = F.cosine_similarity(embeddings[query, None], prototypes, dim=2).argsort(1, descending=True)
        accuracies.append(100 * np.mean([number // 2 in row[:top_k] for number, row in enumerate(ranked)]))
    result = evaluate_episodes(embeddings.numpy(), labels, 5, shot, 2, 300, seed=7, top_k=top_k)
    assert result.accuracy == pytest.approx(np.mean(accuracies))
    assert result.ci95 == pytest.approx(1.96 * np.std(accuracies) / 300**0.5)
    assert result.confusion.sum() == 3000


@pytest.mark.parametrize(("way", "shot"), [(2, 4), (5, 1), (5, 5)])
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("logistic", LogisticRegression(tol=1e-8, max_iter=1000)),
        ("svm", LinearSVC(tol=1e-8, max_iter=100_000)),
        ("cosine_nn", KNeighborsClassifier(1, metric="cosine")),
        ("euclidean_nn", KNeighborsClassifier(1)),
    ],
)
def test_classifiers_match_scikit_learn(name, reference, way, shot):
    embeddings, labels = clusters()
    [batch] = sample_episodes(labels.tolist(), way, shot, 5, 10, seed=1)
    targets = torch.arange(way).repeat_interleave(shot)
    scores = Scorer(embeddings).scores(batch, F.one_hot(targets).float(), name).total
    inputs = embeddings if name == "euclidean_nn" else F.normalize(embeddings)
    for ours, support, query in zip(scores, batch.support, batch.query, strict=True):
        reference.fit(inputs[support], targets)
        assert ours.argmax(1).tolist() == reference.predict(inputs[query]).tolist()
        if name == "logistic":
            assert np.allclose(ours.softmax(1), reference.predict_proba(inputs[query]), atol=1e-3)


@pytest.mark.parametrize("counts", [(3, 3, 3), (1, 9, 2)])
def test_ridge_matches_scikit_learn(counts):
    torch.manual_seed(0)
    targets = torch.arange(3).repeat_interleave(torch.tensor(counts))
    support, queries = F.normalize(torch.randn(len(targets), 8) + 1), F.normalize(torch.randn(5, 8) + 1)
    expected = (
        Ridge(0.05, fit_intercept=False)
        .fit(support, F.one_hot(targets) - F.one_hot(targets).float().mean(0))
        .predict(queries)
    )
    assert np.allclose(SupportSet(support, targets, classifier="ridge").scores(queries).total, expected, atol=1e-4)


def test_the_dynamics_kernel_by_its_formula(monkeypatch):
    monkeypatch.setattr(views, "_FLOATS_PER_CHUNK", 50)
    torch.manual_seed(0)
    first, second = torch.randn(5, 3, 4), torch.randn(2, 3, 4)
    expected = [[float(np.linalg.norm(x @ y.T)) for y in second] for x in first]
    assert np.allclose(VIEWS[1].products(first.flatten(1), second.flatten(1)), expected, atol=1e-5)


def test_views_must_cover_the_embedding():
    with pytest.raises(CpdeError, match="16 channels in all, but the embeddings 17"):
        evaluate_episodes(*clusters(channels=17), views=VIEWS)


@pytest.mark.parametrize(("shot", "name"), [(1, "prototype"), (2, "logistic")])
def test_auto_goes_by_the_shots(shot, name):
    ours, expected = (
        evaluate_episodes(*clusters(), shot=shot, episodes=100, classifier=each) for each in ("auto", name)
    )
    assert ours == expected


def test_scores_do_not_depend_on_whether_a_gram_matrix_is_kept():
    embeddings, labels = clusters()
    [batch] = sample_episodes(labels.tolist(), 4, 3, 2, 20, seed=0)
    one_hot = torch.eye(4).repeat_interleave(3, 0)
    direct, cached = (Scorer(embeddings, VIEWS, None, products).scores(batch, one_hot).total for products in (0, 10**9))
    assert torch.allclose(direct, cached, atol=1e-5)


@pytest.mark.parametrize(
    ("labels", "message"),
    [("aaabbb", "need 3 classes, and there are 2"), ("aaabbc", "need 2 examples a class, but 'c' has 1")],
)
def test_impossible_episodes_name_the_class_and_the_numbers(labels, message):
    with pytest.raises(CpdeError, match=message):
        evaluate_episodes(torch.randn(6, 4), list(labels), way=3)


def test_nan_embeddings_are_refused():
    with pytest.raises(CpdeError, match="NaN"):
        evaluate_episodes(torch.full((4, 2), torch.nan), [0, 0, 1, 1], way=2)
