import json

import pytest
import torch
import torch.nn.functional as F

from cpde_image.corl import dictionaries
from cpde_image.corl.attention import ComponentAttention
from cpde_image.corl.dictionaries import ComponentDictionary, MapDictionary
from cpde_image.corl.losses import cluster_loss, sparse_loss
from cpde_image.corl.method import CorlMethod, CorlSettings
from tests.helpers import cpde
from tests.run_helpers import metrics


def test_cluster_loss_by_hand():
    components = ComponentDictionary(2, 2)
    components.items.data = torch.tensor([[2.0, 0.0], [0.0, 5.0]])
    features = torch.tensor([[[3.0, 12.0], [4.0, 5.0]]])
    assert cluster_loss(components(features)).item() == pytest.approx(((1 - 4 / 5) + (1 - 12 / 13)) / 2)


def test_sparse_loss_by_hand():
    maps = torch.tensor([[1.0, 0.0], [3.0, 4.0], [0.0, -2.0]])
    assert sparse_loss(maps).item() == pytest.approx((0.36 + 0.64 + 0.64) / 3)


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


@pytest.mark.parametrize(
    "switch", [{}, {"components": 0}, {"maps": 0}, {"attention": False}, {"cluster": 0}, {"sparse": 0}]
)
def test_every_ablation_trains_all_its_parameters(switch):
    torch.manual_seed(0)
    values = {"name": "corl", "components": 16, "maps": 8, "attention": True, "cluster": 1, "sparse": 0.5}
    settings = CorlSettings(**values | switch, hidden=8, start_epoch=0)
    method, inputs = CorlMethod(torch.nn.Conv2d(3, 6, 1), 6, 4, 2, settings), torch.randn(4, 3, 2, 2)
    _, terms = method(inputs, torch.tensor([0, 1, 0, 1]))
    sum(weight * terms[name] for name, weight in method.loss_weights(0).items() if weight).backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in method.parameters())
    assert method.embed(inputs).shape == (4, 4 * settings.components + 6)


def test_the_dictionaries_start_in_their_epoch_and_their_losses_count_from_then(corl_run):
    _, before, after = ({name: float(value or 0) for name, value in row.items()} for row in metrics(corl_run))
    assert before["loss"] == pytest.approx(before["classification"])
    assert after["loss"] == pytest.approx(after["classification"] + 0.3 * after["cluster"] + 0.5 * after["sparse"])
    # Centres of k-means lie far nearer to the features than random components do.
    assert after["cluster"] < before["cluster"] / 2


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
