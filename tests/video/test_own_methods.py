"""The worked example of `docs/code.md`, and the public features and episodes."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from cpde_core import CpdeError, evaluate_episodes
from cpde_video import ActionRecognizer, frame_features
from tests.helpers import QUICK_VIDEO_TRAINING, class_frames, cpde

EXAMPLE = Path(__file__).parents[2] / "examples/my_methods.py"


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copy(EXAMPLE, tmp_path)
    Path("grid").mkdir()
    Path("grid/config.json").write_text('{"_target_": "my_methods.ColourGrid"}')
    save_file({}, "grid/model.safetensors")
    yield
    sys.modules.pop("my_methods", None)


def results(*options):
    assert cpde("evaluate-video", "out=out", "episodes=50", *options) == 0
    return json.loads(Path("out/results.json").read_text())


def test_a_backbone_a_head_and_a_classifier_plug_in(own_folder, monkeypatch, store, examples):
    monkeypatch.setenv("CPDE_TRUSTED_MODULES", "my_methods")
    training = "backbone=grid", "+temporal._target_=my_methods.ProjectedMean", "frozen=true", "train.epochs=1"
    assert cpde("train-video", f"store={store}", "out=run", *training, *QUICK_VIDEO_TRAINING) == 0
    own = "+classifier._target_=my_methods.soft_neighbours", "+classifier.temperature=50"
    found = results("model=run", f"store={store}", *own)
    assert "my_methods.soft_neighbours" in found["protocol"] and found["results"][0]["accuracy"] > 80
    why = ActionRecognizer.from_folder(examples, "run").explain(class_frames(1, 9))
    assert why.winner == "green" and why.view_contributions.keys() == {"projected"}
    assert len(EXAMPLE.read_text().splitlines()) < 40


def test_code_that_a_file_names_is_not_imported_unasked(own_folder, capsys, store, backbone, examples):
    training = f"backbone={backbone}", "+temporal._target_=my_methods.ProjectedMean", "frozen=true", "train.epochs=1"
    assert cpde("train-video", f"store={store}", "out=run", *training, *QUICK_VIDEO_TRAINING) == 0
    del sys.modules["my_methods"]
    for model in ("run", "grid"):
        with pytest.raises(CpdeError, match="CPDE_TRUSTED_MODULES=my_methods"):
            ActionRecognizer.from_folder(examples, model)
    assert "my_methods" not in sys.modules


@pytest.mark.parametrize("classifier", ["otam", "bi_mhm"])
def test_public_features_give_the_commands_figures(own_folder, store, backbone, classifier):
    data = frame_features(store, backbone)
    assert data.frames.shape[:2] == (30, 5) and data.frames.dtype == torch.float32
    expected = evaluate_episodes(data.frames, data.labels, episodes=50, classifier=classifier).accuracy
    assert (
        results(f"model={backbone}", f"store={store}", f"classifier={classifier}")["results"][0]["accuracy"] == expected
    )


def test_the_transductive_protocol_is_labelled(own_folder, store, backbone):
    found = results(f"model={backbone}", f"store={store}", "classifier=tim", "shots=[1]", "queries=3", "dirichlet=2")
    assert "TRANSDUCTIVE over 15 queries, UNBALANCED" in found["protocol"]
