"""The exported file answers as `predict` does."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from cpde_video import ActionRecognizer
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.frames import Frames
from cpde_video.export.compact import CompactForm
from cpde_video.features.runtimes.with_onnx import open_session
from tests.helpers import class_frames, cpde, plain_decode


def resized(frames, width, height):
    return np.stack([Image.fromarray(frame).resize((width, height)) for frame in frames])


@pytest.mark.parametrize("size", [(64, 48), (61, 35), (150, 100), (400, 20), (1, 1)])
def test_the_compact_form_loses_what_jpeg_loses(size):
    frames = resized(np.random.default_rng(0).integers(256, size=(2, 12, 16, 3), dtype=np.uint8), *size)
    expected, ours = Clip.of(Frames(list(frames)), 64).pixels(), CompactForm(64)(torch.from_numpy(frames)).numpy()
    assert ours.shape == expected.shape and np.abs(ours.astype(int) - expected).mean() < 0.6


def test_the_file_agrees_with_predict_at_any_size(tmp_path, examples, backbone):
    with ActionRecognizer.from_examples(examples, backbone, frames=4, region="8,0,56,48") as recognizer:
        recognizer.save(tmp_path / "actions.cpde")
    assert cpde("export", tmp_path / "actions.cpde", "-o", tmp_path / "actions.onnx", "--threshold", "0.1") == 0
    content = (tmp_path / "actions.onnx").read_bytes()
    assert b"cpde_video" not in content and str(tmp_path).encode() not in content
    session = open_session(content, 1)
    metadata = {key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()}
    assert metadata == {"classes": recognizer.classes, "frames": 4, "threshold": 0.1}
    sizes = (64, 48), (640, 480), (71, 131)
    clips = [resized(class_frames(number, 7, 4), *size) for number, size in enumerate(sizes)]
    for clip in [*clips, np.zeros_like(clips[0])]:
        [prediction] = recognizer.predict(clip)
        probabilities, familiarity = session.run(["probabilities", "familiarity"], {"frames": clip})
        assert dict(zip(recognizer.classes, probabilities, strict=True)) == pytest.approx(prediction.scores, abs=0.03)
        assert familiarity == pytest.approx(prediction.familiarity, abs=0.03)


def test_a_first_release_recogniser_keeps_its_names_and_has_no_blanks_to_veto_by(tmp_path):
    stored = Path(__file__).parents[1] / "released" / "0.1.0"
    with ActionRecognizer.load(stored / "preset-one-shot.cpde", stored / "weights") as recognizer:
        recognizer.export(tmp_path / "actions.onnx")
    clip = plain_decode(stored / "queries" / "wave.mp4", recognizer.model.preprocessing.frames)
    [prediction] = recognizer.predict(clip)
    probabilities, familiarity = open_session((tmp_path / "actions.onnx").read_bytes(), 1).run(None, {"frames": clip})
    assert dict(zip(recognizer.classes, probabilities, strict=True)) == pytest.approx(prediction.scores, abs=0.02)
    assert familiarity == pytest.approx(prediction.familiarity, abs=0.02) and familiarity > 0.5


@pytest.mark.parametrize("name", ["theirs.onnx", "notes.txt"])
def test_other_files_are_left_alone(tmp_path, recognizer_file, name):
    (tmp_path / name).write_text("someone's work")
    assert cpde("export", recognizer_file, "-o", tmp_path / name) == 1
    assert (tmp_path / name).read_text() == "someone's work"
