import json
import subprocess

import pytest
import torch
import torch.nn.functional as F

from cpde_core.cpde.total_loss import total_loss
from cpde_image.corl import dictionaries
from cpde_image.corl.attention import ComponentAttention
from cpde_image.corl.dictionaries import ComponentDictionary, MapDictionary
from cpde_image.corl.gallery import usual_map
from cpde_image.corl.losses import cluster_loss, sparse_loss
from cpde_image.corl.method import CorlMethod, CorlSettings
from tests.helpers import CPDE, cpde
from tests.run_helpers import metrics, same_run


def test_cluster_loss_by_hand():
    components = ComponentDictionary(2, 2)
    components.items.data = torch.tensor([[2.0, 0.0], [0.0, 5.0]])
    features = torch.tensor([[[3.0, 12.0], [4.0, 5.0]]])
    assert cluster_loss(components(features)).item() == pytest.approx(((1 - 4 / 5) + (1 - 12 / 13)) / 2)


def test_sparse_loss_by_hand():
    maps = torch.tensor([[1.0, 0.0], [3.0, 4.0], [0.0, -2.0]])
    assert sparse_loss(maps).item() == pytest.approx((0.36 + 0.64 + 0.64) / 2)


def test_a_maps_gradient_does_not_fade_as_the_dictionary_grows():
    torch.manual_seed(0)
    few, many = (torch.rand(count, 25, requires_grad=True) for count in (32, 2048))
    (sparse_loss(few) + sparse_loss(many)).backward()
    assert many.grad.norm(dim=1).mean() > few.grad.norm(dim=1).mean() / 2


def test_attention_by_hand():
    attention = ComponentAttention(2, 2)
    attention.gate[0].weight.data, attention.gate[2].weight.data = (
        torch.tensor([[1.0, 1.0]]),
        torch.tensor([[0.0], [0.2]]),
    )
    maps = torch.tensor([[[1.0, 3.0], [2.0, 4.0]]])
    assert torch.allclose(attention(maps), maps * torch.tensor([[0.5], [0.731059]]))


@pytest.mark.parametrize("chunk", [30, 10**6])
def test_each_component_is_multiplied_by_its_nearest_map(monkeypatch, chunk):
    monkeypatch.setitem(dictionaries._MAX_FLOATS_PER_MATCH, "cpu", chunk)
    torch.manual_seed(0)
    maps, activations = MapDictionary(10, 4), torch.randn(3, 5, 4)
    for found, activation in zip(maps(activations).flatten(0, 1), activations.flatten(0, 1), strict=True):
        assert torch.equal(found, activation * maps.items[F.cosine_similarity(maps.items, activation[None]).argmax()])


def test_k_means_finds_the_components():
    torch.manual_seed(0)
    truth = torch.eye(6)[:3]
    components = ComponentDictionary(3, 6)
    components.start((5 * truth.repeat(40, 1) + 0.1 * torch.randn(120, 6)).view(10, 12, 6).mT)
    assert (truth @ components.items.T).amax(1).min() > 0.99


def test_a_components_usual_map_is_the_mean_of_those_that_it_selects():
    maps = MapDictionary(3, 2)
    maps.items.data = torch.tensor([[1.0, 1.0], [2.0, 0.0], [0.0, 2.0]])
    activations = torch.tensor([[0.3, 0.3], [0.5, 0.4], [0.9, 0.0]])
    assert usual_map(maps, activations).tolist() == pytest.approx([1, 0.5])
    assert usual_map(None, activations).tolist() == pytest.approx([1, 0.7 / 1.7])


def small_method(backbone=None, **changes):
    torch.manual_seed(0)
    sizes = {"components": 16, "maps": 8, "hidden": 8, "start_epoch": 0, "dropout": 0.5}
    values = {"name": "corl", "attention": True, "cluster": 1, "sparse": 0.5, "literal": False} | sizes | changes
    return CorlMethod(backbone or torch.nn.Conv2d(3, 6, 1), 6, 4, 2, CorlSettings(**values))


def first_terms(method):
    inputs = torch.randn(4, 3, 2, 2)
    method.begin_epoch(0, iter([torch.randn(16, 3, 2, 2)]))
    return method(inputs, torch.tensor([0, 1, 0, 1]))[1]


@pytest.mark.parametrize("literal", [False, True])
@pytest.mark.parametrize(
    "switch", [{}, {"components": 0}, {"maps": 0}, {"attention": False}, {"cluster": 0}, {"sparse": 0}]
)
def test_every_ablation_trains_all_its_parameters(switch, literal):
    method = small_method(literal=literal, **switch)
    total_loss(first_terms(method), method.loss_weights(0)).backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in method.parameters())


@pytest.mark.parametrize("literal", [False, True])
def test_the_cluster_loss_moves_the_components_alone(literal):
    method = small_method(literal=literal)
    first_terms(method)["cluster"].backward()
    assert [name for name, each in method.named_parameters() if each.grad is not None] == ["components.items"]


def test_dictionaries_that_have_not_started_are_not_reported_as_used():
    method, inputs = small_method(start_epoch=1), [torch.randn(16, 3, 2, 2)]
    assert method.usage(iter(inputs)) == {}
    method.begin_epoch(1, iter(inputs))
    assert method.usage(iter(inputs))["components"] > 50


def test_both_embeddings_by_hand():
    features = torch.zeros(1, 6, 2, 2)
    features[0, :2] = torch.tensor([[3.0, 0, 0, 0], [4, 1, 1, 2]]).view(2, 2, 2)
    ours, printed = (
        small_method(torch.nn.Identity(), components=2, maps=0, attention=False, literal=literal)
        for literal in (False, True)
    )
    ours.components.items.data = printed.components.items.data = torch.eye(6)[:2]
    assert printed.embed(features)[0].tolist() == pytest.approx([0.6, 0, 0, 0, 0.8, 1, 1, 1, 0.75, 2, 0, 0, 0, 0])
    # The first component is nowhere above the mean of the two.
    assert ours.embed(features)[0].tolist() == pytest.approx([0, 1, 0.351123, 0.936329, 0, 0, 0, 0], abs=1e-5)


def test_until_the_dictionaries_start_it_is_the_baseline(tmp_path, corl_run, image_training):
    arguments = "experiment=cub_small_corl_baseline", *image_training[1:], "method.hidden=16", f"out={tmp_path}"
    assert cpde("train-image", *arguments) == 0
    (_, before, after), (_, plain_before, plain_after) = metrics(corl_run), metrics(tmp_path)
    assert before["loss"] == plain_before["loss"] and after["classification"] != plain_after["classification"]
    terms = {name: float(value) for name, value in after.items()}
    expected = terms["classification"] + terms["composition"] + terms["cluster"] + 0.5 * terms["sparse"]
    assert terms["loss"] == pytest.approx(expected)
    # Without k-means it would be 1.
    assert terms["cluster"] < 0.5


def test_two_processes_train_while_the_dictionaries_wait(tmp_path, corl_training):
    subprocess.run([*CPDE, "train-image", *corl_training, "hardware.devices=2", f"out={tmp_path}"], check=True)
    _, before, after = metrics(tmp_path)
    assert not before["composition"] and float(after["composition"]) > 0


@pytest.mark.parametrize("broken_after", [1, 2])
def test_a_broken_run_starts_its_dictionaries_once(monkeypatch, tmp_path, corl_training, broken_after):
    arguments, begin_epoch = (*corl_training, "train.epochs=3"), CorlMethod.begin_epoch

    def begin_or_break(method, epoch, inputs):
        if epoch == broken_after:
            raise KeyboardInterrupt
        begin_epoch(method, epoch, inputs)

    with monkeypatch.context() as patch:
        patch.setattr(CorlMethod, "begin_epoch", begin_or_break)
        assert cpde("train-image", *arguments, f"out={tmp_path / 'broken'}") != 0
    for name in ("broken", "whole"):
        assert cpde("train-image", *arguments, f"out={tmp_path / name}") == 0
    assert same_run(tmp_path / "broken", tmp_path / "whole")


def test_evaluation_uses_logistic_regression_and_reports_the_dictionaries_use(tmp_path, corl_run, images):
    assert (
        cpde(
            "evaluate-image", f"model={corl_run}", f"data.root={images}", f"out={tmp_path}", "queries=3", "episodes=50"
        )
        == 0
    )
    results = json.loads((tmp_path / "results.json").read_text())
    assert "logistic" in results["protocol"] and results["results"][1]["accuracy"] > 50
    assert all(0 < results["dictionary_usage"][name] <= 100 for name in ("components", "maps"))
