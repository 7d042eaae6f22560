import csv
import subprocess
import sys
from pathlib import Path

import cpde_configs
import pytest

from cpde_cli.config import config_arguments
from cpde_image.experiments.train import TrainImageConfig
from cpde_image.model import build_method
from cpde_tools.__main__ import COMMANDS
from cpde_video.experiments.train import TrainVideoConfig
from tests.helpers import CPDE, cpde

ROOT = Path(__file__).parents[2]
EXPERIMENTS = sorted(path.stem for path in Path(cpde_configs.__file__).with_name("experiment").glob("*.yaml"))


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_does_not_import_torch(command):
    arguments = [sys.executable, "-X", "importtime", *CPDE[1:], *command.split(), "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"usage: cpde {command}") and "| torch" not in done.stderr.replace("  ", "")


def test_a_tool_also_runs_as_a_file():
    done = subprocess.run([sys.executable, ROOT / "tools/extract_frames.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: Give data.root=... store=...")


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_experiment_builds(name):
    if name.startswith(("kinetics", "actions41", "ucf101", "hmdb51", "ssv2")):
        config = TrainVideoConfig.parse(
            config_arguments("train_video", [f"experiment={name}", "store=s", "out=o"], None)
        )
        assert config.augment.flip != name.startswith("ssv2")
        assert bool(config.head.er.weight) == name.endswith(("cpde", "modern"))
    else:
        values = config_arguments("train_image", [f"experiment={name}", "data.root=r", "out=o", "image.size=32"], None)
        active = {
            term for term, weight in build_method(TrainImageConfig.parse(values), 3).loss_weights(99).items() if weight
        }
        order = ["classification", "sparseness", "rotation", "split", "er"]
        rows = {"cosine": 1, "aux": 3, "split": 4, "cpde": 5}
        assert (
            active <= {"classification", "cluster", "sparse"}
            if "corl" in name
            else active == set(order[: rows[name.split("_")[-1]]])
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["experiment=kinetics_cpd"], "kinetics_cpde"),
        (["train.epoch=3"], "train.epoch"),
        (["train.epochs=many"], "train.epochs: Input should be a valid integer"),
        (["train.milestones=[1"], "--cfg"),
        ([], "not a frame store"),
    ],
)
def test_mistakes_get_a_short_message(tmp_path, capsys, arguments, message):
    assert cpde("train-video", f"store={tmp_path}", f"out={tmp_path / 'run'}", *arguments) == 1
    output = capsys.readouterr()
    assert message in output.err and not output.out and not (tmp_path / "run").exists()


def test_ablate_tabulates_a_users_own_experiment(tmp_path, capfd, video_training):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text("# @package _global_\nfrozen: true\ntrain:\n  epochs: 1\n")
    assert cpde("ablate", "mine", *video_training[1:], "episodes=20", f"out={tmp_path}", "--config-dir", tmp_path) == 0
    with (tmp_path / "ablation.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["model"].split(", ")[-1] for row in rows[::2]] == ["mean", "statistics", "mine"]
    assert f"{float(rows[-1]['accuracy']):.2f}" in capfd.readouterr().out.splitlines()[-1]


def test_the_packages_import_one_way():
    for package, forbidden in {
        "cpde_core": "video image tools",
        "cpde_video": "image tools",
        "cpde_image": "video tools",
    }.items():
        for path in (ROOT / package).rglob("*.py"):
            assert not any(
                f"{word} cpde_{name}" in path.read_text() for name in forbidden.split() for word in ("from", "import")
            )
