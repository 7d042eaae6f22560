import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression

from cpde_core import View, evaluate_episodes
from cpde_core.fewshot.attribution import blend, classes_built_on, keep_top, occlusion, sorted_bins, split_score
from cpde_core.fewshot.calibration import Calibration, CalibrationPriors, familiarity
from cpde_core.fewshot.names import ClassNames, NamePriors
from cpde_core.fewshot.support_set import SupportSet
from cpde_core.fewshot.weighting import view_weights

LABELS = torch.arange(8).repeat_interleave(20)
NAME_PRIORS = NamePriors(true_mean=0.21, true_spread=0.12, false_spread=0.043, weight=2.7)


def view(signal, channels=200, seed=0):
    """Unit vectors whose cosine within a class is about `signal`, and the classes' directions."""
    torch.manual_seed(seed)
    centres, noise = F.normalize(torch.randn(8, channels)), F.normalize(torch.randn(len(LABELS), channels))
    return F.normalize(signal**0.5 * centres[LABELS] + (1 - signal) ** 0.5 * noise), centres


def accuracy(embeddings, shot, **options):
    return evaluate_episodes(embeddings, LABELS, shot=shot, episodes=500, **options).accuracy


def two_views(first, second, **weighting):
    return [View(name="appearance", channels=first, gain=2), View(name="order", channels=second, gain=2, **weighting)]


def test_view_weights_by_the_formula():
    torch.manual_seed(0)
    targets = torch.tensor([0, 0, 0, 1, 1, 2])
    embeddings = F.normalize(torch.randn(3, 9)[targets] + torch.randn(6, 9))
    gram = (embeddings @ embeddings.T).numpy()
    within, between = (
        np.array([gram[i, j] for i in range(6) for j in range(i) if (targets[i] == targets[j]) == same])
        for same in (True, False)
    )
    spread = np.concatenate([within - within.mean(), between - between.mean()]).std()
    expected = 0.5 * (1 + 2 * 4 / 14 * (within.mean() - between.mean()) / (spread + 1e-3))
    views = [View(name="only", channels=9, weight=0.5, gain=2)]
    assert view_weights(views, [torch.tensor(gram)[None]], F.one_hot(targets).float()).item() == pytest.approx(
        expected, rel=1e-4
    )


def test_a_view_takes_over_when_only_it_tells_the_classes_apart():
    embeddings = torch.cat([view(0, 30)[0], view(0.15, seed=1)[0]], 1)
    assert accuracy(embeddings, 5, views=two_views(30, 200)) > accuracy(embeddings, 5) + 15


@pytest.mark.parametrize("shot", [1, 5])
def test_a_light_view_does_no_harm_when_the_others_suffice(shot):
    main, noise = view(0.5, 50)[0], view(0, 50, seed=1)[0]
    assert accuracy(torch.cat([main, noise], 1), shot, views=two_views(50, 50, weight=0.2)) > accuracy(main, shot) - 1.5


def test_true_names_help_and_false_names_do_no_harm():
    embeddings, centres = view(0.08, 500)
    views, plain = [View(name="appearance", channels=500)], accuracy(embeddings, 1)
    assert accuracy(embeddings, 1, views=views, names=ClassNames(centres, NAME_PRIORS)) > plain + 10
    for vectors in (centres.roll(1, 0), F.normalize(torch.randn(8, 500))):
        assert accuracy(embeddings, 1, views=views, names=ClassNames(vectors, NAME_PRIORS)) > plain - 1.5


def test_a_class_with_few_examples_is_not_slighted():
    embeddings, rows = view(0.3)[0], torch.tensor([0, *range(20, 40), 40, 41])

    def scores(classifier):
        return SupportSet(embeddings[rows], LABELS[rows], classifier=classifier).scores(embeddings[1:20]).total

    reference = LogisticRegression(class_weight="balanced", tol=1e-8).fit(embeddings[rows], LABELS[rows])
    assert np.allclose(scores("logistic").softmax(1), reference.predict_proba(embeddings[1:20]), atol=1e-3)
    assert (scores("auto").argmax(1) == 0).float().mean() > 0.9


@pytest.mark.parametrize("classifier", ["prototype", "ridge"])
def test_held_out_scores_are_those_of_a_recogniser_without_the_example(classifier):
    rows, views = torch.tensor([0, 1, 2, 20, 21, 40]), two_views(152, 48, rows=4)
    embeddings, targets = view(0.3)[0][rows], LABELS[rows]
    found_targets, scores = SupportSet(embeddings, targets, views, classifier=classifier).held_out()
    assert found_targets.tolist() == [0, 1, 0, 1, 0]
    expected = []
    for held, kept in (([0, 3], [1, 2, 4, 5]), ([1, 4], [0, 2, 3, 5]), ([2], [0, 1, 3, 4, 5])):
        expected.append(
            SupportSet(embeddings[kept], targets[kept], views, None, classifier).scores(embeddings[held]).total
        )
    assert torch.allclose(scores, torch.cat(expected), atol=1e-4)


@pytest.mark.parametrize("signal", [0.03, 0.1])
def test_probabilities_and_familiarity_follow_the_examples(signal):
    embeddings, is_example = view(signal)[0], torch.arange(len(LABELS)) % 2 == 0
    taught = SupportSet(embeddings[is_example], LABELS[is_example])
    calibration, scores = Calibration.fit(taught, CalibrationPriors()), taught.scores(embeddings[~is_example]).total
    confidence, predicted = calibration.probabilities(scores).max(1)
    assert abs(confidence.mean() - (predicted == LABELS[~is_example]).float().mean()) < 0.1
    assert familiarity(calibration.z_scores(scores)).median() == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("classifier", ["prototype", "logistic", "ridge"])
def test_the_parts_of_a_score_add_up(classifier):
    """Each part is computed on its own, and none as what the others leave."""
    embeddings, centres = view(0.3)
    names = ClassNames(F.normalize(centres[:, :160]), NAME_PRIORS)
    taught = SupportSet(embeddings[::5], LABELS[::5], two_views(160, 40, rows=4), names, classifier)
    parts, score = split_score(taught, embeddings[1], 0), float(taught.scores(embeddings[1, None]).total[0, 0])
    assert float(parts.channels.sum()) + parts.name + parts.intercept == pytest.approx(score, abs=1e-5)
    assert float(parts.weights @ embeddings[1]) + parts.offset == pytest.approx(score, abs=1e-5)
    assert parts.name > 0


def test_the_intercept_is_scikit_learns():
    embeddings = view(0.3)[0][5:60]
    reference = LogisticRegression(class_weight="balanced", tol=1e-8).fit(embeddings, LABELS[5:60])
    parts = split_score(SupportSet(embeddings, LABELS[5:60], classifier="logistic"), embeddings[0], 1)
    assert parts.intercept == pytest.approx(reference.intercept_[1], abs=2e-3)
    assert np.allclose(parts.channels, reference.coef_[1] * embeddings[0].numpy(), atol=1e-3)


def test_contributions_are_the_products_of_equation_4():
    taught = SupportSet(torch.tensor([[3.0, 4.0], [1.0, 0.0]]), torch.tensor([0, 1]))
    assert split_score(taught, torch.tensor([12.0, 5.0]), 0).channels.tolist() == pytest.approx(
        [0.6 * 12 / 13, 0.8 * 5 / 13]
    )


def test_occlusion_finds_the_part_that_the_evidence_rests_on():
    drops = occlusion(torch.full((2, 3, 20, 20), 200.0), lambda pictures: pictures[[0, 1], 0, [0, 19], [19, 10]])
    assert drops.tolist() == [[[0, 0, 73], [0, 0, 0], [0, 0, 0]], [[0, 0, 0], [0, 0, 0], [0, 73, 0]]]
    assert torch.allclose(blend([drops, 1e-4 * drops]), 2 * blend([drops]), atol=1e-4)


def test_the_figures_numbers():
    weights = torch.tensor([[4.0, 1.0, 2.0, 3.0], [9.0, 0.0, 0.0, 1.0]])
    assert keep_top(torch.tensor([[1.0, -3.0, 2.0]]), 2).tolist() == [[0, -3, 2]]
    assert [classes_built_on(weights, channel, top=2) for channel in (0, 1, 3)] == [[1, 0], [], [0, 1]]
    by_weight, by_activation = sorted_bins(weights, torch.tensor([[1.0, 8.0, 0.0, 1.0]]), torch.tensor([0]), bins=2)
    assert by_weight.tolist() == pytest.approx([1.5 / 3.5, 1])
    assert by_activation.tolist() == [1, 0.25]
