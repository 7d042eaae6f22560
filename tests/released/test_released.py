"""What a release stored must open in every later one, and give the answers that it gave.

Each folder was written by the release that it is named after, on synthetic clips. Never write one again.
`weights/` is a tiny random SigLIP, which had a preset's constants for `preset*.cpde` and `residual-run`.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch

from cpde_core import CpdeError
from cpde_video import ActionRecognizer
from tests.helpers import cpde

STORED = Path(__file__).with_name("0.1.0")
ANSWERS = json.loads((STORED / "answers.json").read_text())
MODELS = {"siglip": None, "lstm": "lstm-run", "residual": "residual-run"}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    # The answers were given in float32.
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def open_recognizer(name):
    try:
        return ActionRecognizer.load(f"{name}.cpde", MODELS.get(name, "weights"))
    except CpdeError as error:
        if name == "siglip" and "not on this machine" in str(error):
            pytest.skip("needs the weights of siglip")
        raise


def assert_answers(recognizer, answers):
    for clip, answer in answers.items():
        [prediction] = recognizer.predict(Path("queries", clip))
        assert prediction.scores == pytest.approx(answer["scores"], abs=0.02)
        assert prediction.familiarity == pytest.approx(answer["familiarity"], abs=0.02)
        assert (prediction.label is None) == (answer["label"] is None)


@pytest.mark.parametrize("name", ANSWERS["recognizers"])
def test_recognisers_give_their_answers_also_once_saved_again(stored, name):
    recognizer = open_recognizer(name)
    assert_answers(recognizer, ANSWERS["recognizers"][name])
    recognizer.save(f"{name}.cpde")
    assert_answers(open_recognizer(name), ANSWERS["recognizers"][name])


@pytest.mark.parametrize("run", ANSWERS["runs"])
def test_runs_give_their_results(stored, run):
    arguments = f"model={run}", "way=3", "shots=[1,2]", "episodes=200", "out=out"
    if run in MODELS.values():
        assert cpde("evaluate-video", *arguments, "store=store", "precision=float32") == 0
    else:
        assert cpde("evaluate-image", *arguments, "data.root=images", "queries=2") == 0
    results = json.loads(Path("out/results.json").read_text())["results"]
    assert results == [pytest.approx(row, abs=0.5) for row in ANSWERS["runs"][run]]


def test_the_lstm_run_gives_its_embedding(stored):
    """Its clips' embeddings lie so close that an accuracy would measure rounding."""
    [embedding] = open_recognizer("lstm").embed("queries/wave.mp4")
    assert embedding.tolist() == pytest.approx(ANSWERS["lstm-embedding"], abs=1e-4)


def test_a_store_takes_more_clips(stored):
    before = json.loads(Path("store/store.json").read_text())["clips"]
    shutil.copy("queries/wave.mp4", "videos/wave/3.mp4")
    with Path("videos/test.list").open("a") as file:
        file.write("wave/3\n")
    assert cpde("extract-frames", "data.root=videos", "data.splits=videos", "store=store") == 0
    *kept, added = json.loads(Path("store/store.json").read_text())["clips"]
    assert [clip["name"] for clip in kept] == [clip["name"] for clip in before] and added["name"] == "wave/3"


def test_a_broken_run_goes_on_to_the_same_end(stored):
    assert cpde("train-image", *ANSWERS["broken-run"]["arguments"], "out=broken-run") == 0
    ours, theirs = (Path(run, "steps.csv").read_text().splitlines()[1:] for run in ("broken-run", "cpde-run"))
    assert [float(row.split(",")[1]) for row in ours] == pytest.approx(
        [float(row.split(",")[1]) for row in theirs], abs=0.01
    )
