import json
import os
import shutil
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from cpde_core.io.cache import cache_entries
from cpde_video.backbones.base import Backbone
from cpde_video.data.store import FrameStore
from cpde_video.experiments.train import _training_clips
from cpde_video.features.factory import load_model
from tests.helpers import class_frames, cpde, plain_decode, write_video


@pytest.fixture
def own_videos(tmp_path, videos):
    return shutil.copytree(videos, tmp_path / "vi=de,os [é] ${x}")


def extract(root, store, *options):
    return cpde("extract-frames", f"data.root={root}", f"data.splits={root}", f"store={store}", *options)


def evaluate(out, *options):
    assert cpde("evaluate-video", f"out={out}", "episodes=100", *options) == 0
    return json.loads((out / "results.json").read_text())


def first_features(store, model, cached=True):
    opened = FrameStore.open(store)
    [(_, features)] = model.encode([opened.header.clips[0].digest], opened.read, cached)
    return features


def test_the_store_holds_each_clips_own_frames(store, videos):
    opened = FrameStore.open(store)
    assert len(opened.header.clips) == 78
    for clip in opened.header.clips[::7]:
        assert (
            np.abs(opened.read(clip.digest).pixels() - plain_decode(videos / f"{clip.name}.mp4").astype(int)).mean() < 3
        )


def test_decoder_and_workers_do_not_change_the_store(tmp_path, store, videos):
    assert extract(videos, tmp_path, "decoder=av", "workers=1") == 0
    assert (tmp_path / "store.json").read_text() == (store / "store.json").read_text()


def test_bad_clips_are_counted_listed_and_picked_up_once_mended(tmp_path, capsys, own_videos, backbone):
    (own_videos / "n0/0.mp4").unlink()
    (own_videos / "n1/0.mp4").write_bytes(b"damaged")
    store = tmp_path / "store"
    assert extract(own_videos, store) == 0
    assert capsys.readouterr().out.splitlines()[-1].split()[1::2] == ["test", "5", "28", "2"]
    assert [line.split(",")[2] for line in (store / "missing.csv").read_text().splitlines()] == ["clip", "n0/0", "n1/0"]
    results = evaluate(tmp_path, f"model={backbone}", f"store={store}", "shots=[1]")
    assert (results["clips_used"], results["clips_missing"]) == (28, 2)
    assert cpde("evaluate-video", "model=siglip", f"store={store}", f"out={tmp_path}") == 1
    assert "need 6 examples a class, but 'n0' has 5, 'n1' has 5" in capsys.readouterr().err

    before = {clip.name: clip.digest for clip in FrameStore.open(store).header.clips}
    for seed, name in enumerate(("n0/0", "n1/0", "t0/1")):
        write_video(own_videos / f"{name}.mp4", class_frames(20, seed))
    assert extract(own_videos, store) == 0
    assert "Decoding 3 clips; 75 are" in capsys.readouterr().err
    changed = {clip.name for clip in FrameStore.open(store).header.clips if before.get(clip.name) != clip.digest}
    assert changed == {"n0/0", "n1/0", "t0/1"}


def test_a_class_without_any_clip_is_named(tmp_path, capsys, own_videos, backbone):
    shutil.rmtree(own_videos / "n3")
    assert extract(own_videos, tmp_path / "store") == 0
    assert cpde("evaluate-video", f"model={backbone}", f"store={tmp_path / 'store'}", "way=2", f"out={tmp_path}") == 1
    assert "'n3' has 0 of its 6 clips" in capsys.readouterr().err


def test_a_store_with_other_settings_is_refused(capsys, store, videos):
    assert extract(videos, store, "frames=8") == 1
    assert "was made with frames=5" in capsys.readouterr().err


def test_a_copy_of_a_test_clip_is_caught_and_never_trained_on(tmp_path, capsys, own_videos):
    shutil.copy(own_videos / "n0/0.mp4", own_videos / "t0/0.mp4")
    assert extract(own_videos, tmp_path / "store") == 0
    assert "same clip is in two splits: t0/0 (train), n0/0 (test)" in capsys.readouterr().err
    assert "t0/0" not in [clip.name for clip in _training_clips(FrameStore.open(tmp_path / "store"))]


def test_a_second_evaluation_needs_no_backbone_and_keeps_the_first(tmp_path, monkeypatch, store, backbone):
    first = evaluate(tmp_path, f"model={backbone}", f"store={store}")
    assert [(row["way"], row["shot"]) for row in first["results"]] == [(5, 1), (5, 5)]
    assert first["results"][1]["accuracy"] > 90
    monkeypatch.setattr(Backbone, "load", None)
    second = evaluate(tmp_path, f"model={backbone}", f"store={store}", "classifier=svm", "separate_groups=true")
    assert "svm" in second["protocol"] and "videos kept apart" in second["protocol"]
    assert json.loads((tmp_path / "results.1.json").read_text()) == first


def test_the_cache_tells_weights_and_precisions_apart_and_can_be_cleared(tmp_path, monkeypatch, store, make_backbone):
    monkeypatch.setenv("CPDE_CACHE", str(tmp_path))
    (tmp_path / "mine.txt").touch()
    folder = make_backbone("test_resnet", 64)
    for seed, precision in ((0, "float32"), (0, "bfloat16"), (1, "float32")):
        shutil.copy(make_backbone("test_resnet", 64, seed) / "model.safetensors", folder)
        model = load_model(folder, precision=precision)
        fresh, first, second = (first_features(store, model, cached) for cached in (False, True, True))
        assert torch.equal(fresh, first) and torch.equal(fresh, second)
    assert sum(path.name.startswith("features") for path in cache_entries()) == 3
    assert cpde("cache", "clear") == 0
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_a_run_evaluates_alone_from_anywhere(tmp_path, store, backbone, video_training):
    own_backbone = shutil.copytree(backbone, tmp_path / "backbone")
    arguments = ["frozen=true", "train.epochs=1", f"backbone={own_backbone}", f"out={tmp_path / 'run'}"]
    assert cpde("train-video", *video_training, *arguments) == 0
    before = evaluate(tmp_path / "a", f"model={tmp_path / 'run'}", f"store={store}")
    shutil.rmtree(own_backbone)
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    assert evaluate(tmp_path / "b", f"model={moved}", f"store={store}")["results"] == before["results"]


def test_a_run_is_not_evaluated_on_its_own_training_classes(tmp_path, capsys, own_videos, video_run):
    (own_videos / "train.list").rename(own_videos / "test.list")
    assert extract(own_videos, tmp_path / "store") == 0
    assert cpde("evaluate-video", f"model={video_run}", f"store={tmp_path / 'store'}", "way=3", f"out={tmp_path}") == 1
    assert "was trained on t0, t1, t2" in capsys.readouterr().err


def test_end_to_end_training_changes_the_backbone_and_evaluation_uses_it(tmp_path, store, backbone, video_training):
    assert cpde("train-video", *video_training, "train.epochs=3", f"out={tmp_path}") == 0
    losses = [float(line.split(",")[1]) for line in (tmp_path / "metrics.csv").read_text().splitlines()[2:]]
    assert losses[-1] < losses[0]
    trained, original = load_file(tmp_path / "weights.safetensors"), load_file(backbone / "model.safetensors")
    assert not torch.equal(trained["backbone.network.conv1.0.weight"], original["conv1.0.weight"])
    tuned, plain = (first_features(store, load_model(name, crop="centre")) for name in (tmp_path, backbone))
    assert not torch.allclose(tuned, plain)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_trains_and_agrees_with_the_cpu(tmp_path, store, video_training):
    assert cpde("train-video", *video_training, "train.epochs=2", "hardware.device=cuda", f"out={tmp_path}") == 0
    on_cpu, on_gpu = (first_features(store, load_model(tmp_path, device)) for device in ("cpu", "cuda"))
    assert torch.cosine_similarity(on_cpu, on_gpu).min() > 0.999


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_file_names_need_not_be_text(tmp_path, capsys, examples, backbone):
    root = shutil.copytree(examples, tmp_path / "videos")
    (root / "red/0.mp4").rename(root / os.fsdecode(b"red/caf\xe9.mp4"))
    (root / "red").rename(root / os.fsdecode(b"r\xf6d"))
    assert cpde("extract-frames", f"data.root={root}", f"store={tmp_path / 'store'}") == 0
    assert len(FrameStore.open(tmp_path / "store").header.clips) == 9
    assert cpde("learn", root, "-o", tmp_path / "file", "--model", backbone) == 0
    assert "9 of 9 clips" in capsys.readouterr().out
    assert cpde("predict", tmp_path / "file", root) == 0


def test_a_run_on_a_store_of_other_frames_says_so(tmp_path, capsys, videos, store, video_run):
    assert evaluate(tmp_path / "same", f"model={video_run}", f"store={store}")["notices"] == []
    assert extract(videos, tmp_path / "store", "frames=3", "short_side=32", "decoder=av") == 0
    [notice] = evaluate(tmp_path / "other", f"model={video_run}", f"store={tmp_path / 'store'}")["notices"]
    assert "frames=5 short_side=256" in notice and "frames=3 short_side=32" in notice
    assert notice in capsys.readouterr().out
