import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from cpde_video import ActionRecognizer, Timeline, VideoError, VideoRange
from cpde_video.annotations.read import read_annotations
from tests.footage.scenes import RATE, as_events, assert_near, room_frames
from tests.helpers import class_frames, cpde, json_lines, write_video

EVENTS = [(0, 4, "red"), (8, 12, "green"), (12, 16, "purple")]


@pytest.fixture(scope="module")
def recognizer(recognizer_file):
    return ActionRecognizer.load(recognizer_file)


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    """Four seconds each of red, an untaught class, green and purple."""
    frames = np.concatenate([class_frames(number, 9, 40) for number in (0, 11, 1, 2)])
    return write_video(tmp_path_factory.mktemp("long") / "long.mp4", frames, g="20")


def test_scan_finds_the_taught_stretches_and_embeds_each_frame_once(
    capsys, recognizer_file, long_video, embedded_blocks
):
    for window in ([], ["--window", "1"]):
        assert cpde("scan", recognizer_file, long_video, "--json", *window) == 0
        assert_near(
            [(row["start"], row["end"], row["label"]) for row in json_lines(capsys.readouterr().out)], EVENTS, 0.8
        )
    assert len(embedded_blocks) == 8


def test_every_output_is_written_though_one_video_is_bad(tmp_path, capsys, recognizer_file, long_video):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/bad.mp4").write_text("x")
    shutil.copy(long_video, tmp_path / "in")
    names = {"summary": "sum.csv", "timeline": "a.png", "scores": "scores.csv", "boris": "a.boris"}
    names |= {"label-studio": "tasks.json", "vtt": "vtt", "elan": "elan", "clips": "clips"}
    options = [word for option, name in names.items() for word in (f"--{option}", tmp_path / name)]
    assert cpde("scan", recognizer_file, tmp_path / "in", "--csv", *options) == 1
    output = capsys.readouterr()
    rows = list(csv.DictReader(output.out.splitlines()))
    assert "bad.mp4" in output.err and {row["path"] for row in rows} == {str(tmp_path / "in/long.mp4")}
    events = [(float(row["start"]), float(row["end"]), row["label"]) for row in rows]
    for name in ("a.boris", "elan/long.eaf"):
        [video] = read_annotations(tmp_path / name).videos
        assert [(mark.start_seconds, mark.end_seconds, mark.label) for mark in video.marks] == events
    assert [row["count"] for row in csv.DictReader((tmp_path / "sum.csv").read_text().splitlines())] == ["1"] * 3
    scores = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert len(scores) == 64 and float(scores[40]["green"]) > float(scores[40]["red"]) + 0.3
    assert (tmp_path / "vtt/long.vtt").read_text().endswith("00:00:16.000\npurple\n")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG") and (tmp_path / "tasks.xml").exists()
    assert len(list(tmp_path.glob("clips/*/*.mp4"))) == 3


@pytest.mark.parametrize(
    "options",
    [
        ["--summary", "mine.csv"],
        ["--clips", "mine.csv"],
        ["--scores", "mine.csv/scores.csv"],
        ["--boris", "a.txt"],
        ["--summary", "same.csv", "--scores", "same.csv"],
        ["--shortest", "-1"],
        ["--threshold", "2"],
    ],
)
def test_outputs_and_settings_are_checked_before_any_work(tmp_path, monkeypatch, recognizer_file, long_video, options):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ActionRecognizer, "load", None)
    (tmp_path / "mine.csv").write_text("mine")
    assert cpde("scan", recognizer_file, long_video, *options) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_many_videos_are_scanned_with_errors_in_place(recognizer, long_video):
    results = list(recognizer.scan_each(["absent.mp4", long_video.parent], shortest_seconds=5))
    assert [type(result) for result in results] == [VideoError, Timeline] and results[1].segments == []


@pytest.mark.parametrize("is_version_1", [False, True])
def test_dead_pictures_get_no_segment(tmp_path, backbone, is_version_1):
    clips = [room_frames(2, [(0, 2, "jump")], seed) for seed in range(4)]
    taught = ActionRecognizer.from_examples({"jump": clips}, backbone, crop="centre")
    if is_version_1:
        taught = ActionRecognizer(taught.model, replace(taught.knowledge, blanks=torch.empty(0)))
        taught.clip_classifier.vetoes = lambda embeddings: torch.zeros(len(embeddings), dtype=torch.bool)
    alive = np.concatenate(clips[:2])
    video = write_video(tmp_path / "a.mp4", np.concatenate([alive, alive[[3] * 48], 0 * alive]), rate=RATE, qp="0")
    assert_near(as_events(taught.scan(video, 0.001)), [(0, 4, "jump")], 1)


def test_a_range_keeps_the_videos_clock(recognizer, long_video):
    assert as_events(recognizer.scan(VideoRange(long_video, 8.6, 11.4))) == [(8.6, 11.4, "green")]


def test_scan_takes_a_video_shorter_than_its_window(tmp_path, recognizer):
    timeline = recognizer.scan(write_video(tmp_path / "a.mp4", class_frames(1, 9, 2)), threshold=0)
    assert as_events(timeline) == [(0, pytest.approx(0.2), "green")]
