import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from cpde_core import CpdeError
from cpde_video import ActionRecognizer, VideoRange
from cpde_video.annotations.marks import Mark
from cpde_video.footage.descriptors import Describer
from cpde_video.footage.marked import MarkedFootage
from cpde_video.recognition.taught_video import TaughtVideo
from tests.footage.scenes import (
    EVENTS,
    RATE,
    as_events,
    assert_near,
    room_frames,
    write_marked_rooms,
    write_room,
    write_table,
)
from tests.helpers import class_frames, cpde, json_lines, write_video

UNSEEN = [(4, 7, "jump"), (11, 16, "wave")]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_marked_rooms(tmp_path_factory.mktemp("private"))


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return write_room(tmp_path_factory.mktemp("unseen") / "c.mp4", 20, UNSEEN, 5)


@pytest.fixture(scope="module")
def taught(table, backbone):
    return ActionRecognizer.from_examples(table, backbone, fully_annotated=True)


@pytest.fixture(scope="module")
def taught_file(tmp_path_factory, taught):
    taught.save(path := tmp_path_factory.mktemp("taught") / "room.cpde")
    return path


def test_learn_reports_on_footage_and_gives_the_same_file_every_time(tmp_path, capsys, table, backbone, taught_file):
    assert cpde("learn", table, "-o", tmp_path / "file", "--model", backbone, "--fully-annotated") == 0
    assert "Leaving out whole videos" in capsys.readouterr().out
    first, second = (ActionRecognizer.load(path).knowledge for path in (tmp_path / "file", taught_file))
    assert (first.examples, first.background) == (second.examples, second.background)
    assert torch.equal(first.footage_model.regression.coefficients, second.footage_model.regression.coefficients)
    assert b"private" not in taught_file.read_bytes()


def test_the_file_scans_and_is_edited_without_the_videos_or_their_cache(
    tmp_path, monkeypatch, taught, taught_file, unseen
):
    expected = taught.scan(unseen)
    assert_near(as_events(expected), UNSEEN)
    monkeypatch.setenv("CPDE_CACHE", str(tmp_path))
    loaded = ActionRecognizer.load(taught_file)
    assert loaded.scan(unseen) == expected
    assert_near(as_events(loaded.relabeled("jump", "leap").scan(unseen)), [(4, 7, "leap"), UNSEEN[1]])
    assert_near(as_events(loaded.without_examples("jump").scan(unseen)), UNSEEN[1:])
    assert_near(as_events(loaded.without_examples(1, 3).scan(unseen)), UNSEEN, 1)
    assert_near(as_events(loaded.relabeled("wave", "not this").scan(unseen)), UNSEEN[:1])


def test_one_action_does_not_claim_every_clip_of_its_room(table, backbone, unseen):
    ranges = [VideoRange(table.with_name("a.mp4"), start, end) for start, end, _ in EVENTS["a.mp4"][::2]]
    lone = ActionRecognizer.from_examples({"jump": ranges}, backbone)
    assert len(lone.examples) == 2
    clips = [VideoRange(unseen, *times) for times in ((4, 7), (0, 3), (12, 15))]
    assert [prediction.label for prediction in lone.predict(clips)] == ["jump", None, None]
    assert lone.explain(clips[0]).winner == "jump"
    assert_near(as_events(lone.scan(unseen)), UNSEEN[:1])


def test_frozen_black_and_noisy_footage_gets_no_segment(tmp_path, taught):
    frozen = room_frames(1, [(0, 1, "jump")])[[0] * 48]
    noise = np.random.default_rng(0).integers(256, size=frozen.shape, dtype=np.uint8)
    video = write_video(tmp_path / "dead.mp4", np.concatenate([frozen, 0 * frozen, noise]), rate=RATE)
    assert taught.scan(video).segments == []


def test_a_still_action_is_found_though_its_examples_fidget(tmp_path, backbone):
    frames = room_frames(16, [(4, 12, "wave")])
    resting = slice(4 * RATE, 12 * RATE)
    frames[resting] = frames[4 * RATE]
    motionless = write_video(tmp_path / "motionless.mp4", frames, rate=RATE)
    frames[resting][::3, 40:, 56:] += 20
    write_video(tmp_path / "fidgeting.mp4", frames, rate=RATE)
    table = write_table(tmp_path / "marks.csv", {"fidgeting.mp4": [(4, 12, "rest")]})
    recognizer = ActionRecognizer.from_examples(table, backbone, fully_annotated=True)
    assert_near(as_events(recognizer.scan(motionless)), [(4, 12, "rest")], 1)


def test_a_later_mark_corrects_the_example_and_the_footage(tmp_path, table, taught):
    copy = shutil.copy(table.with_name("a.mp4"), tmp_path / "renamed.mp4")
    corrected = taught.with_examples({"nod": VideoRange(copy, 9, 14)})
    assert [example.label for example in corrected.examples] == ["jump", "jump", "wave", "jump", "nod"]
    assert corrected.knowledge.footage_model.actions == ("jump", "nod", "wave")
    assert taught.with_examples(table, fully_annotated=True).examples == taught.examples


@pytest.mark.parametrize(
    ("later", "remaining"),
    [
        ((11, 19, "b"), []),
        ((12, 14, "a"), []),
        ((10, 20, "not this: a"), []),
        ((10, 20, "not this: b"), [(10, 20)]),
        ((12, 14, "b"), [(10, 20)]),
        ((19, 30, "a"), [(10, 20)]),
        ((12, 14, "not this"), [(10, 12), (14, 20)]),
        ((0, 60, "not this"), []),
    ],
)
def test_what_a_later_mark_leaves_of_an_earlier(later, remaining):
    earlier, new = (TaughtVideo("", "", MarkedFootage((), (Mark.from_text(*each),))) for each in ((10, 20, "a"), later))
    assert set(new.after(earlier, []).footage.marks) == {
        Mark.from_text(*later),
        *(Mark(*each, "a") for each in remaining),
    }


def test_clips_and_marks_teach_together(tmp_path, taught):
    clips = [room_frames(2, [(0, 2, "nod")], seed) for seed in range(4)]
    events = [(2, 5, "jump"), (9, 14, "nod")]
    timeline = taught.with_examples({"nod": clips}).scan(write_room(tmp_path / "d.mp4", 18, events, 7))
    assert_near(as_events(timeline), events, 1)


def test_in_another_scene_marks_serve_as_clips(caplog, monkeypatch, taught, unseen):
    monkeypatch.setattr(Describer, "is_foreign", lambda self, frames: torch.ones(len(frames), dtype=torch.bool))
    as_clips = ActionRecognizer(taught.model, replace(taught.knowledge, footage_model=None))
    assert torch.equal(taught.score(unseen).evidence[0].gains, as_clips.score(unseen).evidence[0].gains)
    assert len(caplog.messages) == 1 and "100% of" in caplog.text


def test_marks_past_the_end_are_reported(tmp_path, caplog, table, backbone):
    events = {table.with_name("a.mp4"): [(2, 5, "jump"), (22, 30, "jump"), (40, 41, "jump")]}
    recognizer = ActionRecognizer.from_examples(write_table(tmp_path / "late.csv", events), backbone)
    assert [example.seconds for example in recognizer.examples] == pytest.approx([3, 2])
    assert "22–30 s" in caplog.messages[0] and "40–41 s" in caplog.messages[1]


def test_test_counts_false_segments_and_never_what_was_taught(tmp_path, capsys, table, taught, taught_file, unseen):
    copy = shutil.copy(table.with_name("b.mp4"), tmp_path / "renamed.mp4")
    truth = write_table(tmp_path / "truth.csv", {unseen: UNSEEN[:1], copy: EVENTS["b.mp4"]})
    assert cpde("test", taught_file, truth, "--json") == 0
    [result] = json_lines(capsys.readouterr().out)
    assert result["taught"] == ["renamed.mp4"] and result["footage"]["segment_f1"]["25"] == pytest.approx(2 / 3)
    assert taught.test(truth, fully_annotated=False).footage.segment_f1[25] == 1
    assert cpde("test", taught_file, table) == 1
    assert "was taught a.mp4, b.mp4" in capsys.readouterr().err
    with pytest.raises(CpdeError, match="was taught"):
        taught.test({"jump": copy})


def test_test_scores_clips_but_not_taught_ones(tmp_path, capsys, examples, recognizer_file):
    write_video(tmp_path / "red/new.mp4", class_frames(0, 7))
    write_video(tmp_path / "red/wrong.mp4", class_frames(1, 7))
    shutil.copy(examples / "red/0.mp4", tmp_path / "red/copy.mp4")
    assert cpde("test", recognizer_file, tmp_path, "--threshold", "0") == 0
    output = capsys.readouterr()
    assert "50% of 2 clips right" in output.out and "copy.mp4" in output.err
    with pytest.raises(CpdeError, match="was taught"):
        ActionRecognizer.load(recognizer_file).test({"red": VideoRange(tmp_path / "red/copy.mp4", 0, 0.5)})
