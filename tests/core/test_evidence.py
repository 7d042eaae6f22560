import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression

from cpde_core import evaluate_episodes
from cpde_core.fewshot.attribution import blend, classes_built_on, keep_top, occlusion, sorted_bins, split_score
from cpde_core.fewshot.calibration import Calibration, familiarity
from cpde_core.fewshot.support_set import SupportSet
from cpde_core.fewshot.views import View

LABELS = torch.arange(8).repeat_interleave(20)


def view(signal, channels=200, seed=0):
    """Unit vectors whose cosine within a class is about `signal`, and the classes' directions."""
    torch.manual_seed(seed)
    centres, noise = F.normalize(torch.randn(8, channels)), F.normalize(torch.randn(len(LABELS), channels))
    return F.normalize(signal**0.5 * centres[LABELS] + (1 - signal) ** 0.5 * noise), centres


def accuracy(embeddings, shot, **options):
    return evaluate_episodes(embeddings, LABELS, shot=shot, episodes=500, **options).accuracy


def test_optional_channels_take_over_when_only_they_tell_the_classes_apart():
    main, optional = view(0, 30)[0], view(0.15, seed=1)[0]
    assert (
        accuracy(torch.cat([main, optional], 1), 5, views=[View(name="a", channels=30), View(name="b", channels=200)])
        > accuracy(optional, 5) - 8
    )
    assert accuracy(torch.cat([main, optional], 1), 5) < accuracy(optional, 5) - 15


@pytest.mark.parametrize("shot", [1, 5])
@pytest.mark.parametrize("background", [0, 4])
def test_optional_channels_do_no_harm_when_the_others_suffice(shot, background):
    """With a background, all examples look alike, as from one camera."""
    main = F.normalize(F.pad(view(0.5, 50)[0], (0, 1), value=background))
    optional = view(0.1, 50, seed=1)[0]
    assert (
        accuracy(torch.cat([main, optional], 1), shot, views=[View(name="a", channels=51), View(name="b", channels=50)])
        > accuracy(main, shot) - 1.5
    )


def test_true_names_help_and_false_names_do_no_harm():
    embeddings, centres = view(0.08, 500)
    plain = accuracy(embeddings, 1)
    assert accuracy(embeddings, 1, name_vectors=centres) > plain + 10
    for names in (centres.roll(1, 0), F.normalize(torch.randn(8, 500))):
        assert accuracy(embeddings, 1, name_vectors=names) > plain - 1.5


def test_a_class_with_few_examples_is_not_slighted():
    embeddings, rows = view(0.3)[0], torch.tensor([0, *range(20, 40), 40, 41])
    scores = SupportSet(embeddings[rows], LABELS[rows]).scores(embeddings[1:20], "logistic").total[0]
    reference = LogisticRegression(class_weight="balanced", tol=1e-8).fit(embeddings[rows], LABELS[rows])
    assert torch.allclose(scores.softmax(1), torch.tensor(reference.predict_proba(embeddings[1:20])).float(), atol=1e-3)
    scores = SupportSet(embeddings[rows], LABELS[rows]).scores(embeddings[1:20], "auto").total[0]
    assert (scores.argmax(1) == 0).float().mean() > 0.9


def test_held_out_scores_are_those_of_a_recogniser_without_the_example():
    rows = torch.tensor([0, 1, 2, 20, 21, 40])
    embeddings, targets = view(0.3)[0][rows], LABELS[rows]
    found_targets, scores = SupportSet(embeddings, targets, 50).held_out("prototype")
    assert found_targets.tolist() == [0, 1, 0, 1, 0]
    expected = []
    for held, kept in (([0, 3], [1, 2, 4, 5]), ([1, 4], [0, 2, 3, 5]), ([2], [0, 1, 3, 4, 5])):
        expected.append(SupportSet(embeddings[kept], targets[kept], 50).scores(embeddings[held]).total[0])
    assert torch.allclose(scores, torch.cat(expected), atol=1e-5)


@pytest.mark.parametrize("signal", [0.03, 0.1])
def test_probabilities_and_familiarity_follow_the_examples(signal):
    embeddings, is_example = view(signal)[0], torch.arange(len(LABELS)) % 2 == 0
    taught = SupportSet(embeddings[is_example], LABELS[is_example])
    calibration, scores = Calibration.fit(taught, "prototype"), taught.scores(embeddings[~is_example]).total[0]
    confidence, predicted = calibration.probabilities(scores).max(1)
    assert abs(confidence.mean() - (predicted == LABELS[~is_example]).float().mean()) < 0.1
    assert familiarity(calibration.z_scores(scores)).median() == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("classifier", ["prototype", "logistic"])
def test_the_parts_of_a_score_add_up(classifier):
    embeddings, centres = view(0.3)
    taught = SupportSet(embeddings[::5], LABELS[::5], 40, F.normalize(centres[:, :160]))
    parts = split_score(taught, embeddings[1], 0, classifier)
    assert parts.total == pytest.approx(float(taught.scores(embeddings[1, None], classifier).total[0, 0, 0]), abs=1e-5)
    assert parts.names > 0
    assert classifier == "logistic" or abs(parts.intercept) < 1e-5


def test_contributions_are_the_products_of_equation_4():
    taught = SupportSet(torch.tensor([[3.0, 4.0], [1.0, 0.0]]), torch.tensor([0, 1]))
    assert split_score(taught, torch.tensor([12.0, 5.0]), 0, "prototype").channels.tolist() == pytest.approx(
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
