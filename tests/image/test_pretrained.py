import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from timm.models.resnet import BasicBlock, ResNet

from tests.helpers import cpde


@pytest.fixture
def weights(tmp_path):
    path = tmp_path / "poids (1).safetensors"
    save_file(ResNet(BasicBlock, (1, 1, 1, 1), channels=(8, 8, 16, 16), zero_init_last=False).state_dict(), path)
    return path


def test_a_run_starts_from_the_weights_and_its_results_say_so(tmp_path, weights, images, image_training):
    run = tmp_path / "run"
    assert cpde("train-image", *image_training, f"pretrained={weights}", "train.learning_rate=1e-9", f"out={run}") == 0
    trained = load_file(run / "weights.safetensors")["backbone.conv1.weight"]
    assert torch.allclose(trained, load_file(weights)["conv1.weight"], atol=1e-5)
    weights.unlink()
    assert cpde("evaluate-image", f"model={run}", f"data.root={images}", "queries=2", f"out={run / 'test'}") == 0
    assert "pretrained" in json.loads((run / "test/results.json").read_text())["notices"][0]


def test_wrong_weights_are_refused_with_the_cause(tmp_path, capsys, weights, image_training):
    torch.save({}, tmp_path / "model.pth")
    cases = {
        "network.name": [f"pretrained={weights}", "network.name=resnet18"],
        "not a safetensors file": [f"pretrained={tmp_path / 'model.pth'}"],
        "does not point to a file": [f"pretrained={tmp_path}"],
    }
    for cause, arguments in cases.items():
        assert cpde("train-image", *image_training, *arguments, f"out={tmp_path / 'run'}") == 1
        assert cause in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
