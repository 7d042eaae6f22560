import math

import pytest
import torch

from cpde_cli.config import config_arguments
from cpde_core import PrimitiveHead, er_loss, sparseness_loss
from cpde_core.cpde.head import HeadSettings

FEATURES = torch.tensor([[1.0, -2.0, 3.0, -4.0], [0.5, 1.0, -1.0, 2.0]])
WEIGHTS = torch.tensor([[0.1, -0.9, 0.8, 0.0], [0.7, 0.0, 0.1, -0.6]])
LABELS = torch.tensor([0, 1])


def head(name, channels, classes, *overrides):
    config = config_arguments("train_video", [f"head={name}", "head.er.top=1", "store=s", "out=o", *overrides], None)
    return PrimitiveHead(channels, classes, HeadSettings.parse(config["head"]))


def test_er_reduces_magnitudes_outside_the_largest_absolute_weights():
    first, second = -(-2 + 3) + 0.5 * (1 + 4), -(0.5 + 2) + 0.5 * (1 + 1)
    assert er_loss(FEATURES, WEIGHTS, LABELS, top=2) == pytest.approx((first + second) / 2)


def test_literal_er_is_equation_6():
    first, second = -2 * (-2 + 3) + 3 * (1 - 4), -2 * (0.5 + 2) + 3 * (1 - 1)
    assert er_loss(FEATURES, WEIGHTS, LABELS, 2, 2.0, 3.0, literal=True) == pytest.approx((first + second) / 2)


@pytest.mark.parametrize("seed", range(3))
def test_both_forms_of_er_agree_after_a_relu(seed):
    torch.manual_seed(seed)
    arguments = torch.randn(8, 20).relu(), torch.randn(4, 20), torch.randint(4, (8,))
    assert er_loss(*arguments) == pytest.approx(er_loss(*arguments, literal=True))


@pytest.mark.parametrize(("normalize", "expected"), [(True, -0.6 + 0.5 * 0.8), (False, -3 + 0.5 * 4)])
def test_er_takes_unit_or_raw_features(normalize, expected):
    module = head("cpde", 2, 1, f"head.er.normalize={normalize}")
    module.weight.data = torch.tensor([[-2.0, 1.0]])
    assert module(torch.tensor([[3.0, -4.0]]), torch.tensor([0]))["er"].item() == pytest.approx(expected)


def test_er_warms_up_in_equal_steps():
    module = head("cpde", 2, 1, "head.er.warmup_epochs=3")
    assert [module.loss_weights(epoch)["er"] for epoch in range(5)] == pytest.approx([0.025, 0.05, 0.075, 0.1, 0.1])


def test_er_waits_for_its_epoch_and_warms_up_from_there():
    module = head("cpde", 2, 1, "head.er.start_epoch=2", "head.er.warmup_epochs=1")
    assert [module.loss_weights(epoch)["er"] for epoch in range(5)] == pytest.approx([0, 0, 0.05, 0.1, 0.1])


def test_sparseness_is_the_mean_l1_norm_of_a_class():
    assert sparseness_loss(WEIGHTS) == pytest.approx((1.8 + 1.4) / 2)


@pytest.mark.parametrize(("name", "cosines"), [("cosine", (-0.6, 0.0)), ("cpde", (0.6, 0.0))])
def test_classification_is_cross_entropy_of_30_times_the_cosine(name, cosines):
    module = head(name, 2, 2)
    module.weight.data = torch.tensor([[-3.0, 4.0], [0.0, 2.0]])
    expected = math.log(sum(math.exp(30 * cosine) for cosine in cosines)) - 30 * cosines[1]
    loss = module(torch.tensor([[5.0, 0.0]]), torch.tensor([1]))["classification"]
    assert loss.item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("name", "weights"), [("cosine", (0, 0)), ("auxiliary", (0.1, 0)), ("cpde", (0.1, 0.1))])
def test_configs_switch_the_terms(name, weights):
    found = head(name, 4, 2).loss_weights(epoch=0)
    assert (found["sparseness"], found["er"]) == weights
