"""One kill for each command. `benchmarks/kills.py` does many, at random moments."""

import signal
import subprocess
import time

import pytest

from cpde_video import ActionRecognizer
from tests.helpers import CPDE, cpde


def kill_once(sign, *arguments, with_signal=signal.SIGKILL):
    """Start a command, and signal it as soon as a file that matches `sign` appears."""
    # A shell's background jobs ignore Ctrl-C, and would pass that on. A handler is not passed on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([*CPDE, *map(str, arguments)], stderr=subprocess.PIPE, text=True)
    while not any(sign.parent.glob(sign.name)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    process.send_signal(with_signal)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0


def test_extraction_goes_on_after_a_kill(tmp_path, capsys, videos, store, backbone):
    arguments = "extract-frames", f"data.root={videos}", f"data.splits={videos}", f"store={tmp_path}"
    kill_once(tmp_path / "frames.sqlite", *arguments)
    assert cpde("evaluate-video", f"model={backbone}", f"store={tmp_path}", f"out={tmp_path / 'out'}") == 1
    assert "has not finished" in capsys.readouterr().err
    assert cpde(*arguments) == 0
    assert (tmp_path / "store.json").read_text() == (store / "store.json").read_text()


@pytest.mark.parametrize("with_signal", [signal.SIGKILL, signal.SIGINT])
def test_training_goes_on_after_a_kill(tmp_path, video_training, with_signal):
    arguments = "train-video", *video_training, "train.epochs=6"
    kill_once(
        tmp_path / "broken/weights.safetensors", *arguments, f"out={tmp_path / 'broken'}", with_signal=with_signal
    )
    for name in ("broken", "whole"):
        assert cpde(*arguments, f"out={tmp_path / name}") == 0
    assert (tmp_path / "broken/metrics.csv").read_text() == (tmp_path / "whole/metrics.csv").read_text()


def test_learn_goes_on_after_a_kill(tmp_path, monkeypatch, videos, backbone, recognizer_file):
    monkeypatch.setenv("CPDE_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "file"
    path.write_bytes(recognizer_file.read_bytes())
    arguments = "learn", videos, "-o", path, "--model", backbone
    kill_once(tmp_path / "cache/features*.sqlite", *arguments)
    assert path.read_bytes() == recognizer_file.read_bytes()
    assert cpde(*arguments) == 0
    monkeypatch.setenv("CPDE_CACHE", str(tmp_path / "other cache"))
    assert ActionRecognizer.load(path).clip_classifier.support_set.embeddings.equal(
        ActionRecognizer.from_folder(videos, backbone).clip_classifier.support_set.embeddings
    )
