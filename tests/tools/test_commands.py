import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from cpde_cli import config
from cpde_core.io.files import write_file
from cpde_tools.__main__ import COMMANDS
from tests.helpers import CPDE, cpde

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_does_not_import_torch(command):
    arguments = [sys.executable, "-X", "importtime", *CPDE[1:], *command.split(), "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"usage: cpde {command}") and "| torch" not in done.stderr.replace("  ", "")


def test_a_tool_also_runs_as_a_file():
    done = subprocess.run([sys.executable, ROOT / "tools/extract_frames.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: Give data.root=... store=...")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["experiment=kinetics_cpd"], "kinetics_cpde"),
        (["train.epoch=3"], "train.epoch"),
        (["train.epochs=many"], "train.epochs: Input should be a valid integer"),
        (["train.milestones=[1"], "--cfg"),
        (["seed=0,1"], "--multirun"),
        (["-m", "seed=interval(0,1)"], "no fixed values"),
        (["-m", "seed=range(1000000000)"], "1 to 1000 runs"),
        (["-m", "experiment=kinetics_cpde,kinetics_cpd"], "kinetics_cpde"),
        (["logger=csv"], "+logger=csv"),
        (["hydra.run.dir=x"], "no effect"),
        ([], "not a frame store"),
    ],
)
def test_mistakes_get_a_short_message(tmp_path, capsys, arguments, message):
    assert cpde("train-video", f"store={tmp_path}", f"out={tmp_path / 'run'}", *arguments) == 1
    output = capsys.readouterr()
    assert message in output.err and not output.out and not (tmp_path / "run").exists()


@pytest.mark.parametrize("flag", [["--cfg"], ["--cfg", "job"], ["--cfg=job"], ["-c", "job"]])
def test_cfg_prints_the_settings_wherever_it_stands(capsys, flag):
    overrides = ["seed=7", "out=runs/é, (1)=${x}"]
    for words in ([*flag, *overrides], [*overrides, *flag]):
        assert cpde("train-image", *words, "--resolve") == 0
        shown = yaml.safe_load(capsys.readouterr().out)
        assert (shown["seed"], shown["out"]) == (7, "runs/é, (1)=${x}")
    assert cpde("train-image", *flag, "-p", "train.validation") == 0
    assert yaml.safe_load(capsys.readouterr().out)["queries"] == 15


def test_a_sweep_gives_each_run_a_folder(tmp_path, monkeypatch, video_training):
    monkeypatch.setattr(config, "call", cpde)
    out, sweeps = tmp_path / "a,b", ["seed=range(2)", "train.milestones=[0],[]"]
    assert cpde("train-video", "-m", *video_training, "frozen=true", "train.epochs=1", *sweeps, f"out={out}") == 0
    recipes = {path.parent: json.loads(path.read_text())["recipe"] for path in out.rglob("run.json")}
    assert {folder: (recipe["seed"], recipe["train"]["milestones"]) for folder, recipe in recipes.items()} == {
        out / f"seed={seed}/train.milestones={milestones}": (seed, milestones)
        for seed in (0, 1)
        for milestones in ([0], [])
    }


def test_paths_and_config_groups_can_be_swept(monkeypatch):
    calls = []
    monkeypatch.setattr(config, "call", lambda *words: calls.append(words[-1]))
    assert cpde("evaluate-video", "--multirun", "model=dinov2,../run", "store='a,b'", "out=o") == 0
    assert cpde("train-video", "-m", "experiment=glob(actions41_c*)", "store=s", "out=o") == 0
    assert cpde("extract-frames", "-m", "data.root=r", "frames=5,8", "store=o") == 0
    folders = "model=dinov2 model=..%2Frun experiment=actions41_cosine experiment=actions41_cpde frames=5 frames=8"
    assert [word.partition("=o/")[2] for word in calls] == folders.split()


def test_redirected_output_is_utf8_under_any_code_page():
    program = r"from cpde_cli.command import run; run(lambda _: print('\u8df3,\xe9'))"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, env=environment, check=True)
    assert done.stdout.decode().strip() == "跳,é"


def test_ablate_tabulates_a_users_own_experiment(tmp_path, capfd, video_training):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text("# @package _global_\nfrozen: true\ntrain:\n  epochs: 1\n")
    assert cpde("ablate", "mine", *video_training[1:], "episodes=20", f"out={tmp_path}", "--config-dir", tmp_path) == 0
    with (tmp_path / "ablation.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["model"].split(", ")[-1] for row in rows[::2]] == ["mean", "statistics", "mine"]
    table = capfd.readouterr().out
    assert f"{float(rows[-1]['accuracy']):.2f}" in table.splitlines()[-1]
    assert cpde("ablate", "--finished", f"out={tmp_path}") == 0
    assert capfd.readouterr().out == table


def test_an_experiment_without_its_package_line_is_not_ignored(tmp_path, capsys):
    write_file(tmp_path / "experiment/mine.yaml", "---\n# @package _global_\nfrozen: true\n")
    assert cpde("train-video", "experiment=mine", "--config-dir", tmp_path, "--cfg") == 1
    assert "first line must be" in capsys.readouterr().err


def test_ablate_refuses_rows_that_would_be_the_same(capsys):
    assert cpde("ablate", "kinetics_aux", "kinetics_cpde", "head.er.weight=0", "store=s", "out=o") == 1
    assert "the same settings" in capsys.readouterr().err


def test_finished_results_become_latex_only_if_their_episodes_agree(tmp_path, capsys):
    def finish(name, seed, accuracy, episodes=600):
        protocol = {"split": "test", "way": 5, "queries": 1, "episodes": episodes, "seed": 0, "top_k": 1}
        record = {"config": protocol, "results": [{"shot": 1, "accuracy": accuracy, "ci95": 0.5}], "notices": ["Seen."]}
        write_file(tmp_path / name / f"seed{seed}/test/results.json", json.dumps(record))

    for row in (("a_b", 0, 60), ("a_b", 1, 62), ("a_b", 2, 64), ("50%", 0, 70)):
        finish(*row)
    assert cpde("ablate", "--finished", "a_b", "50%", f"out={tmp_path}", "--format", "latex") == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[4:6] == [r"a\_b & 62.00 (sd 2.00 over 3 seeds) \\", r"50\% & 70.00 $\pm$ 0.50 \\"]
    assert "% a_b: Seen." in lines
    finish("a_b", 3, 99, episodes=10)
    for words, message in (([], "differ in `episodes`"), (["absent"], "no results of absent")):
        assert cpde("ablate", "--finished", *words, f"out={tmp_path}") == 1
        assert message in capsys.readouterr().err
