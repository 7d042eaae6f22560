"""The default path from end to end: a preset, with its fitted constants and class names."""

import csv
import json
import shutil
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest

from benchmarks import fit_presets
from cpde_core.fewshot.names import NamePriors
from cpde_core.io.files import hash_file
from cpde_tools import demo
from cpde_video import ActionRecognizer
from cpde_video.annotations.probe import durations
from cpde_video.annotations.read import read_annotations
from cpde_video.backbones.presets import PRESETS
from cpde_video.data.store import FrameStore
from cpde_video.experiments import synthetic, synthetic_footage
from cpde_video.features import constants
from tests.helpers import class_frames, cpde, json_lines, write_class_videos, write_video


@pytest.fixture(scope="module")
def wide_store(tmp_path_factory):
    """Five classes in each split, with 8 frames a clip. One of the test classes is Kinetics'."""
    root = tmp_path_factory.mktemp("wide")
    splits = {"train": list("abcde"), "val": list("fghij"), "test": ["red", "green", "purple", "tap_dancing", "k"]}
    write_class_videos(root, [label for labels in splits.values() for label in labels], 6)
    for split, labels in splits.items():
        (root / f"{split}.list").write_text("".join(f"{label}/{number}\n" for label in labels for number in range(6)))
    arguments = f"data.root={root}", f"data.splits={root}", f"store={root / '.store'}", "frames=8", "decoder=av"
    assert cpde("extract-frames", *arguments) == 0
    return root / ".store"


@pytest.fixture(scope="module", autouse=True)
def tiny_default(tmp_path_factory, make_transformer, wide_store):
    """A tiny X-CLIP lies where the real one is downloaded to, and gets its constants from the same script."""
    hub, preset = tmp_path_factory.mktemp("hub"), PRESETS["xclip"]
    folder = hub / f"models--{preset.repository.replace('/', '--')}" / "snapshots" / preset.revision
    shutil.copytree(make_transformer("xclip"), folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(hub))
        patch.setitem(PRESETS, "xclip", replace(preset, sha256=hash_file(folder / "model.safetensors")))
        patch.setattr(constants, "FOLDER", hub)
        for name, value in {"EPISODES": 10, "SOFTNESSES": (20,), "DYNAMICS_WEIGHTS": (3,)}.items():
            patch.setattr(fit_presets, name, value)
        patch.setattr(
            fit_presets,
            "fit_names",
            lambda *_: NamePriors(true_mean=0.2, true_spread=0.1, false_spread=0.1, weight=0.2),
        )
        fit_presets.fit_preset(PRESETS["xclip"], FrameStore.open(wide_store), [])
        yield


def evaluate(out, *options):
    assert cpde("evaluate-video", f"out={out}", "episodes=100", *options) == 0
    return json.loads((out / "results.json").read_text())


def test_learn_predict_and_explain_with_names(tmp_path, capsys, examples):
    path, clip = tmp_path / "file", write_video(tmp_path / "clip.mp4", class_frames(1, 9))
    assert cpde("learn", examples, "-o", path) == 0
    assert "name trusted" in capsys.readouterr().out
    assert cpde("predict", path, clip, "--json", "--threshold", 0) == 0
    assert json_lines(capsys.readouterr().out)[0]["label"] == "green"
    recognizer = ActionRecognizer.load(path)
    assert [view.name for view in recognizer.views] == ["appearance", "dynamics", "order", "motion", "rise"]
    why = recognizer.explain(clip)
    parts = sum(primitive.contribution for primitive in why.primitives) + sum(why.remainders.values())
    assert why.remainders["The class's name"] != 0 and parts == pytest.approx(why.score, abs=1e-4)
    assert sum(why.frame_shares) == pytest.approx(1, abs=1e-3)
    assert cpde("explain", path, clip, "--start", "0.2", "-o", tmp_path / "page.html") == 0
    assert "clip.mp4 [0.2–1 s]" in (tmp_path / "page.html").read_text()
    assert cpde("learn", examples, "-o", path, "--add", "--no-names") == 0
    assert not ActionRecognizer.load(path).knowledge.name_vectors


def test_the_demo_runs_every_step(tmp_path, capsys, monkeypatch):
    def call(command, *arguments, quiet=False):
        assert cpde(command, *arguments) == 0

    # In this process, which has the tiny preset; and on short clips.
    monkeypatch.setattr(demo, "call", call)
    monkeypatch.setattr(synthetic, "_FRAMES", 3)
    monkeypatch.setattr(synthetic, "_OVERSAMPLING", 1)
    for name, value in {"_SECONDS": {"monday": 30}, "_WIDTH": 64, "_HEIGHT": 36}.items():
        monkeypatch.setattr(synthetic_footage, name, value)
    assert cpde("demo", "-o", tmp_path) == 0
    printed = capsys.readouterr().out
    assert str(tmp_path / "report.html") in printed and printed.endswith(f"cpde studio {tmp_path / 'footage'}\n")
    [marked] = read_annotations(tmp_path / "footage").videos
    assert len(marked.marks) == 6 and marked.marks[-1].end_seconds < durations([marked.path])[0]
    assert "kick a ball.mp4" in (tmp_path / "report.html").read_text()
    assert len(ActionRecognizer.load(tmp_path / "actions.cpde").examples) == 15
    assert json.loads((tmp_path / "results/trained/results.json").read_text())["clips_used"] == 30


def test_the_page_says_why_a_clip_is_vetoed(examples):
    recognizer = ActionRecognizer.from_folder(examples)
    why = recognizer.explain(class_frames(0, 0)[[4] * 8])
    assert (why.prediction.label, why.veto) == (None, "frozen") and "nothing moves" in why.html()
    assert recognizer.explain(np.zeros((8, 48, 64, 3), np.uint8)).veto == "blank"


def test_unlabelled_clips_change_the_model_once(tmp_path, examples, videos):
    plain, adapted = (ActionRecognizer.from_folder(examples, unlabelled=each) for each in (None, videos / "n0"))
    adapted.save(tmp_path / "file")
    clips = [class_frames(number, 9) for number in range(3)]
    assert not plain.embed(clips).allclose(adapted.embed(clips), atol=1e-3)
    assert ActionRecognizer.load(tmp_path / "file").predict(clips[1]) == adapted.predict(clips)[1:2]


def test_results_on_kinetics_classes_say_so(tmp_path, capsys, wide_store):
    results = evaluate(tmp_path / "test", "model=xclip", f"store={wide_store}", "names=true")
    [notice] = results["notices"]
    assert "cover 1 of these 5 classes (tap_dancing)" in notice and notice in capsys.readouterr().out
    assert "WITH CLASS NAMES" in results["protocol"] and results["results"][1]["accuracy"] > 90
    assert evaluate(tmp_path / "val", "model=xclip", f"store={wide_store}", "split=val")["notices"] == []


def test_kinetics_modern_starts_as_the_preset_and_learns(tmp_path, wide_store):
    options = "train.batch_size=6", "train.validation.episodes=100", "train.epochs=2", "temporal.units=8"
    assert (
        cpde("train-video", "experiment=kinetics_modern", f"store={wide_store}", f"out={tmp_path / 'run'}", *options)
        == 0
    )
    with (tmp_path / "run/metrics.csv").open() as file:
        start, first, second = csv.DictReader(file)
    untrained = evaluate(tmp_path / "untrained", "model=xclip", f"store={wide_store}", "split=val")
    assert float(start["val_accuracy"]) == pytest.approx(untrained["results"][0]["accuracy"], abs=0.5)
    assert float(second["loss"]) < float(first["loss"])
    trained = evaluate(tmp_path / "trained", f"model={tmp_path / 'run'}", f"store={wide_store}", "names=true")
    assert (trained["crop"], trained["config"]["classifier"]) == ("motion", "ridge")
