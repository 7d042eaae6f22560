"""Tables, pictures, clips and files for other tools."""

import csv
import io
import json
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from cpde_core.errors import CpdeError
from cpde_core.io.outputs import write_output
from cpde_video.annotations.read import read_annotations
from cpde_video.reporting.clips import write_clips
from cpde_video.reporting.ethogram import ethogram, write_ethogram
from cpde_video.reporting.for_tools.boris import boris_project
from cpde_video.reporting.names import safe_names
from cpde_video.reporting.segments import segments_csv, segments_json_lines, webvtt
from cpde_video.reporting.summary import summarize, summary_csv
from cpde_video.reporting.timeline import Segment, Timeline
from cpde_video.reporting.windows import WindowScores, window_scores_csv
from cpde_video.reporting.write import write_elan, write_label_studio, write_subtitles
from tests.helpers import frame_number, numbered_frames, write_video

NASTY = '=<b>&"x$/é'
SEGMENTS = [Segment(0.5, 1.5, "eat", 0.9), Segment(1, 2, NASTY, 0.5), Segment(1.5, 2, "eat", 0.25)]
TIMELINE = Timeline(3, SEGMENTS, Path("a.mp4"))


@pytest.fixture(scope="module")
def timelines(tmp_path_factory):
    """Two videos with one name. Nothing is found in the second."""
    root = tmp_path_factory.mktemp("videos")
    first, second = (write_video(root / day / "a b%20#.mp4", numbered_frames(30)) for day in ("day1", "day2"))
    return [Timeline(3, SEGMENTS, first), Timeline(3, [], second)]


def test_json_lines_and_subtitles():
    first, *rest = map(json.loads, segments_json_lines([TIMELINE]).splitlines())
    assert (first, len(rest)) == ({"path": "a.mp4", "start": 0.5, "end": 1.5, "label": "eat", "score": 0.9}, 2)
    late = Timeline(4000, [Segment(3599.9996, 3661.25, "a --> <b>\n", 1)], Path("a.mp4"))
    assert webvtt(late) == "WEBVTT\n\n01:00:00.000 --> 01:01:01.250\na --&gt; &lt;b&gt;\\n\n"


def test_the_summary_counts_actions_that_were_never_found():
    assert list(csv.reader(io.StringIO(summary_csv(summarize([TIMELINE], ["eat", "run"]))))) == [
        ["path", "label", "count", "total_seconds", "mean_seconds", "first_seconds", "video_seconds"],
        ["a.mp4", "eat", "2", "1.5", "0.75", "0.5", "3.0"],
        ["a.mp4", "run", "0", "0.0", "", "", "3.0"],
        ["a.mp4", f"'{NASTY}", "1", "1.0", "1.0", "1.0", "3.0"],
    ]


def test_window_scores_come_in_pieces():
    scores = np.random.default_rng(0).normal(size=(5000, 2)).astype(np.float32)
    pieces = list(window_scores_csv(["a", "=b"], [WindowScores(Path("a.mp4"), np.arange(5000) / 4, scores)]))
    header, *rows = csv.reader(io.StringIO("".join(pieces)))
    assert (header, len(pieces), rows[-1][:2]) == (["path", "time", "a", "'=b"], 3, ["a.mp4", "1249.75"])
    assert np.array([row[2:] for row in rows], float) == pytest.approx(scores, abs=6e-5)


WRITERS = {
    "a.csv": lambda path, timelines: write_output(path, segments_csv(timelines)),
    "a.boris": lambda path, timelines: write_output(path, boris_project(timelines)),
    "a.json": write_label_studio,
    "elan": write_elan,
}


@pytest.mark.parametrize("name", WRITERS)
def test_segments_written_for_correction_are_read_back(tmp_path, timelines, name):
    WRITERS[name](tmp_path / name, timelines)
    first, *rest = read_annotations(tmp_path / name).videos
    assert first.path.samefile(timelines[0].path)
    assert [(mark.start_seconds, mark.end_seconds, mark.label) for mark in first.marks] == [
        (0.5, 1.5, "eat"),
        (1, 2, NASTY),
        (1.5, 2, "eat"),
    ]
    assert [video.marks for video in rest] == ([] if name == "a.csv" else [()])


def test_label_studio_counts_frames_from_one_and_includes_the_last(tmp_path, timelines):
    tasks, config = write_label_studio(tmp_path / "a.json", timelines)
    task = json.loads(tasks.read_text())[0]
    assert task["predictions"][0]["result"][0]["value"]["ranges"] == [{"start": 6, "end": 15}]
    assert task["data"]["fps"] == 10 and 'frameRate="$fps"' in config.read_text() and "<b>" not in config.read_text()


@pytest.mark.parametrize(("name", "writer"), [("a.vtt", write_subtitles), ("a.eaf", write_elan)])
def test_an_output_is_replaced_until_it_has_been_corrected(tmp_path, name, writer):
    path = tmp_path / name
    writer(path, [Timeline(3, [], Path("a.mp4"))])
    writer(path, [TIMELINE])
    path.write_bytes(corrected := path.read_bytes().replace(b"eat", b"run"))
    with pytest.raises(CpdeError, match="left as it is"):
        writer(path, [TIMELINE])
    assert path.read_bytes() == corrected
    with pytest.raises(CpdeError, match="name a folder"):
        writer(tmp_path / f"b{path.suffix}", [TIMELINE, TIMELINE])


def test_a_file_saved_while_an_output_is_being_written_is_kept(tmp_path):
    def pieces():
        yield "ours"
        (tmp_path / "a.csv").write_text("theirs")

    with pytest.raises(CpdeError, match="left as it is"):
        write_output(tmp_path / "a.csv", pieces())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_names_are_safe_and_distinct():
    names = safe_names(["../a", "A:b", "a_B", "a_b (2)", "nul", "..", "é" * 200])
    assert names == ["_a", "A_b", "a_B (2)", "a_b (2) (2)", "_nul", "_", "é" * 60]


def decoded(path):
    with av.open(f"file:{path}") as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def test_clips_hold_their_segments_frames_and_can_be_cut_again(tmp_path, timelines, caplog):
    gone = Timeline(3, SEGMENTS[:1], tmp_path / "gone.mp4")
    paths = write_clips(tmp_path, [gone, *timelines])
    assert [path.parent.name for path in paths] == ["eat", "=_b_&_x$_é", "eat"] and "gone.mp4" in caplog.text
    times, frames = zip(*decoded(paths[0]), strict=True)
    assert list(map(frame_number, frames)) == list(range(5, 15)) and times == pytest.approx(np.arange(10) / 10)
    assert write_clips(tmp_path, timelines) == paths


def test_a_clip_is_upright_with_even_sides(tmp_path):
    frames = np.zeros((5, 33, 65, 3), np.uint8)
    frames[:, :, :20] = 255
    turned = write_video(tmp_path / "a.mp4", frames, pixels="yuv444p", prepare=lambda _, s: s.set_display_rotation(90))
    [path] = write_clips(tmp_path, [Timeline(0.5, [Segment(0.2, 0.21, "eat", 1)], turned)])
    [(_, picture)] = decoded(path)
    assert picture.shape == (66, 34, 3) and picture[-10:].min() > 200 and picture[:10].max() < 50


def test_the_ethogram_draws_each_segment_in_its_lane():
    [axes] = ethogram([TIMELINE], ["run", "eat"]).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["run", "eat", NASTY]
    boxes = [path.get_extents() for bars in axes.collections[1:] for path in bars.get_paths()]
    assert [(box.x0, box.x1, int(box.y0)) for box in boxes] == [(0.5, 1.5, 1), (1.5, 2, 1), (1, 2, 2)]


@pytest.mark.parametrize("count", [1, 3])
def test_one_second_among_ten_hours_shows_in_the_ethogram(tmp_path, count):
    timelines = [Timeline(36000, [Segment(9000, 9001, "$^$", 1)], Path("a.mp4"))] * count
    write_ethogram(tmp_path / "a.png", timelines)
    pixels = np.array(Image.open(tmp_path / "a.png").convert("RGB"), int)
    assert (np.ptp(pixels[len(pixels) // 3 :], axis=2) > 80).any()
