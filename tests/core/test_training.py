import json
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cpde_cli.config import config_arguments
from cpde_core.training.augment import Augmentation
from cpde_core.training.batches import draw_batches
from cpde_core.training.episode_loss import episode_terms
from cpde_core.training.runs import Run
from cpde_core.training.settings import TrainSettings
from cpde_video.experiments.method import VideoMethod
from tests.helpers import CPDE, cpde
from tests.run_helpers import break_after_epoch, metrics, same_run


def test_the_papers_schedule():
    config = config_arguments("train_video", ["experiment=kinetics_cpde", "store=s", "out=o"], None)
    settings = TrainSettings.parse(config["train"])
    rates = [settings.learning_rate_at(epoch) for epoch in range(settings.epochs)]
    assert rates == pytest.approx([0.01] * 2 + [0.001] * 17 + [0.0001] * 4)


def test_a_run_logs_every_term_and_keeps_its_best_epoch(video_run):
    rows = metrics(video_run)[1:]
    for row in rows:
        parts = float(row["classification"]) + 0.1 * float(row["sparseness"]) + 0.1 * float(row["er"])
        assert float(row["loss"]) == pytest.approx(parts, abs=1e-4)
    board = EventAccumulator(str(video_run / "tensorboard")).Reload()
    assert [event.value for event in board.Scalars("er")] == pytest.approx([float(row["er"]) for row in rows])
    best = max(rows, key=lambda row: float(row["val_accuracy"]))
    assert f'\\"epoch\\": {best["epoch"]},'.encode() in (video_run / "weights.safetensors").read_bytes()
    assert (video_run / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("broken_epoch", "options"),
    [(0, []), (1, []), (3, []), (1, ["train.optimizer=adamw", "train=episodic", "train.episodic.way=3"])],
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch, image_training, broken_epoch, options):
    arguments = [*image_training, "train.epochs=3", "train.validation.every=1", *options]
    assert cpde("train-image", *arguments, f"out={tmp_path / 'whole'}") == 0
    with break_after_epoch(broken_epoch):
        assert cpde("train-image", *arguments, f"out={tmp_path / 'broken'}") == 1
    assert not Run.open(tmp_path / "broken").is_finished
    monkeypatch.setattr(torch, "load", None)
    assert cpde("train-image", *arguments, f"out={tmp_path / 'broken'}") == 0
    assert same_run(tmp_path / "whole", tmp_path / "broken")
    board = EventAccumulator(str(tmp_path / "broken/tensorboard")).Reload()
    assert [event.step for event in board.Scalars("loss")] == [1, 2, 3]


def test_a_run_that_0_1_0_finished_is_still_the_same_run(tmp_path, capsys, monkeypatch):
    released = Path(__file__).parents[1] / "released/0.1.0"
    monkeypatch.chdir(released)
    run = shutil.copytree(released / "cpde-run", tmp_path / "run")
    arguments = json.loads(Path("answers.json").read_text())["broken-run"]["arguments"]
    assert cpde("train-image", *arguments, f"out={run}") == 0
    assert "already finished" in capsys.readouterr().err
    assert cpde("train-image", *arguments, "train.optimizer=adamw", f"out={run}") == 1
    assert "train.optimizer was sgd, is adamw" in capsys.readouterr().err


def test_any_lightning_logger_can_be_added(tmp_path, capsys, video_training):
    arguments = "train-video", *video_training, "frozen=true", "train.epochs=2"
    by_target = "+logger._target_=lightning.pytorch.loggers.CSVLogger", "+logger.save_dir=${out}"
    for out, words, name in ((tmp_path / "a", ["+logger=csv"], "csv"), (tmp_path / "b", by_target, "lightning_logs")):
        assert cpde(*arguments, *words, f"out={out}") == 0
        assert [row["loss"] for row in metrics(out / name / "version_0")] == [row["loss"] for row in metrics(out)]
    for target in ("absent.Logger", "builtins.dict"):
        assert cpde(*arguments, f"+logger._target_={target}", f"out={tmp_path / 'c'}") == 1
        assert target in capsys.readouterr().err


def test_episodic_steps_are_whole_episodes_and_their_loss_is_that_of_a_plain_loop():
    sizes = [f"train.episodic.{size}" for size in ("way=3", "shot=2", "queries=4", "per_step=2")]
    config = config_arguments("train_video", ["train=episodic", *sizes, "store=s", "out=o"], None)
    settings, labels = TrainSettings.parse(config["train"]), list("abcde" * 16)
    batches = draw_batches(labels, settings, seed=0, epoch=0)
    assert batches.shape == (2, 2, 18) and not batches.equal(draw_batches(labels, settings, seed=0, epoch=1))
    embeddings, losses = torch.randn(80, 6, generator=torch.Generator().manual_seed(0)), []
    for rows in batches[0].tolist():
        assert len(set(rows)) == 18
        support = {labels[row]: [other for other in rows[:6] if labels[other] == labels[row]] for row in rows[:6]}
        prototypes = torch.stack([embeddings[own].mean(0) for own in support.values()])
        for row in rows[6:]:
            chances = (10 * torch.cosine_similarity(prototypes, embeddings[row][None])).softmax(0)
            losses.append(-chances[list(support).index(labels[row])].log())
    found = episode_terms(embeddings[batches[0].flatten()], settings.episodic)["episode"]
    assert found.item() == pytest.approx(torch.stack(losses).mean().item(), abs=1e-5)


def test_episodic_training_can_learn_from_its_episodes_alone(tmp_path, capsys, video_training):
    arguments = "train-video", *video_training, "frozen=true", "train.epochs=4", "train=episodic", f"out={tmp_path}"
    assert cpde(*arguments) == 1
    assert "under train.episodic" in capsys.readouterr().err
    assert cpde(*arguments, "train.episodic.way=3", "train.episodic.method_weight=0") == 0
    _, first, *_, last = metrics(tmp_path)
    assert last["loss"] == last["episode"] and float(last["loss"]) < float(first["loss"])


def test_workers_do_not_change_the_result(tmp_path, image_training, image_run):
    assert cpde("train-image", *image_training, "hardware.workers=2", f"out={tmp_path}") == 0
    assert same_run(image_run, tmp_path)


def test_two_processes_train_as_one_does(tmp_path, video_training, video_run):
    arguments = [*video_training, "frozen=true", "train.epochs=3", f"out={tmp_path}", "hardware.devices=2"]
    subprocess.run([*CPDE, "train-video", *arguments], check=True, timeout=200)
    for ours, theirs in zip(metrics(tmp_path)[1:], metrics(video_run)[1:], strict=True):
        assert float(ours["loss"]) == pytest.approx(float(theirs["loss"]), abs=1e-3)


def test_another_run_or_other_files_are_never_overwritten(tmp_path, capsys, video_training, video_run):
    before = {path: path.read_bytes() for path in video_run.glob("[a-z]*.*")}
    assert cpde("train-video", *video_training, "frozen=true", "train.epochs=4", f"out={video_run}") == 1
    assert "train.epochs was 3, is 4" in capsys.readouterr().err
    assert cpde("train-video", *video_training, "frozen=true", "train.epochs=3", f"out={video_run}") == 0
    assert before == {path: path.read_bytes() for path in before}
    (tmp_path / "thesis.txt").touch()
    assert cpde("train-video", *video_training, f"out={tmp_path}") == 1


def test_nan_stops_training_with_its_cause(tmp_path, capsys, image_training):
    assert cpde("train-image", *image_training, "train.learning_rate=1e30", f"out={tmp_path}") == 1
    assert "NaN or infinite in epoch 1" in capsys.readouterr().err


def test_collapse_stops_training_with_its_cause(tmp_path, capsys, monkeypatch, video_training):
    monkeypatch.setattr(VideoMethod, "embed", lambda self, inputs: 0 * self.temporal(inputs) + 1)
    assert cpde("train-video", *video_training, "frozen=true", f"out={tmp_path}") == 1
    assert "collapsed in epoch 1" in capsys.readouterr().err


def test_all_frames_of_a_clip_are_augmented_alike_and_flips_can_be_switched_off():
    torch.manual_seed(0)
    clips = torch.arange(40).expand(50, 15, 30, 40).byte()
    for flip in (True, False):
        views = Augmentation(smallest_area=0.5, flip=flip, brightness=0.2).apply(clips, 16)
        assert torch.equal(views, views[:, :1].expand_as(views))
        assert len(views[:, 0, 0, 8].unique()) == 50
        assert bool((views[:, 0, 0, 0] > views[:, 0, 0, -1]).any()) == flip
