import csv
import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from pytorchvideo.data.encoded_video import EncodedVideo

from cpde_core import CpdeError
from cpde_video import ActionRecognizer, VideoError, VideoRange, read_frames
from cpde_video.features.encoder import FrameEncoder
from cpde_video.footage.scan import best_path
from cpde_video.recognition.lessons import read_lessons
from tests.helpers import class_frames, cpde, json_lines, write_class_videos, write_video


@pytest.fixture(scope="module")
def recognizer(recognizer_file):
    return ActionRecognizer.load(recognizer_file)


@pytest.fixture(scope="module")
def green(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("new") / "green.mp4", class_frames(1, seed=9))


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    """Four seconds each of red, an untaught class, green and purple."""
    frames = np.concatenate([class_frames(number, 9, 40) for number in (0, 11, 1, 2)])
    return write_video(tmp_path_factory.mktemp("long") / "long.mp4", frames, g="20")


@pytest.fixture
def embedded_frames(monkeypatch):
    """Counts the frames that go through a backbone."""
    counts, inputs = [], FrameEncoder.inputs
    monkeypatch.setattr(FrameEncoder, "inputs", lambda self, clip: counts.append(len(clip.jpegs)) or inputs(self, clip))
    return counts


@pytest.mark.parametrize("classifier", ["prototype", "logistic"])
def test_a_saved_recogniser_answers_alike_without_its_clips(tmp_path, examples, backbone, green, classifier):
    own = shutil.copytree(examples, tmp_path / "private")
    taught = ActionRecognizer.from_folder(own, backbone, classifier=classifier)
    taught.save(tmp_path / "file")
    shutil.rmtree(own)
    [prediction] = ActionRecognizer.load(tmp_path / "file").predict([green])
    assert prediction == taught.predict([green])[0]
    assert prediction.label == "green" and sum(prediction.scores.values()) == pytest.approx(1)
    assert b"private" not in (tmp_path / "file").read_bytes()


def test_untaught_clips_get_no_label_unless_the_threshold_is_off(recognizer):
    untaught = class_frames(11, 0)
    assert recognizer.predict([untaught])[0].label is None
    assert recognizer.predict([untaught], threshold=0)[0].label in recognizer.classes


def test_frames_in_memory_embed_as_their_file_does(recognizer, green):
    frames = read_frames(green, 10)
    tensor = torch.from_numpy(frames)
    clip = EncodedVideo.from_path(str(green), decode_audio=False).get_clip(0, 2)
    forms = [frames, tensor.permute(0, 3, 1, 2), tensor.permute(3, 0, 1, 2) / 255, clip, VideoRange(green, 0, 1)]
    assert torch.allclose(recognizer.embed(forms), recognizer.embed(green), atol=1e-4)
    with pytest.raises(CpdeError, match="Do not normalise"):
        recognizer.predict([tensor - 128.0])
    with pytest.raises(VideoError, match="no such file"):
        recognizer.predict(["absent.mp4"])


def test_clips_are_told_from_their_reverses(tmp_path, backbone):
    def brightening(seed):
        return (class_frames(seed, seed) * np.linspace(0.3, 1, 10)[:, None, None, None]).astype(np.uint8)

    for seed in range(5):
        write_video(tmp_path / "up" / f"{seed}.mp4", brightening(seed))
        write_video(tmp_path / "down" / f"{seed}.mp4", brightening(seed + 5)[::-1])
    queries = [brightening(seed)[::step] for seed in range(10, 14) for step in (1, -1)]
    predictions = ActionRecognizer.from_folder(tmp_path, backbone).predict(queries, threshold=0)
    assert [prediction.label for prediction in predictions] == ["up", "down"] * 4


def test_learning_again_embeds_only_what_is_new(tmp_path, capsys, examples, backbone, recognizer_file, embedded_frames):
    own, path = shutil.copytree(examples, tmp_path / "examples"), tmp_path / "file"
    write_class_videos(own, ["blue"], 2, first_class=30)
    (own / "blue/broken.mp4").write_bytes(b"broken")
    assert cpde("learn", own, "-o", path, "--model", backbone) == 0
    output = capsys.readouterr()
    assert sum(embedded_frames) == 10
    assert "100.0% (11 of 11 clips)" in output.out and "broken.mp4" in output.err
    more = write_class_videos(tmp_path / "more", ["pink"], 1, first_class=31)
    assert cpde("learn", more, "-o", path, "--add") == 0
    assert ActionRecognizer.load(path).classes == ["blue", "green", "pink", "purple", "red"]
    assert sum(embedded_frames) == 15


def test_learn_loses_no_earlier_file(tmp_path, examples, backbone, recognizer_file):
    (tmp_path / "notes").write_text("mine")
    assert cpde("learn", examples, "-o", tmp_path / "notes", "--model", backbone) == 1
    assert (tmp_path / "notes").read_text() == "mine"
    path, others = Path(shutil.copy(recognizer_file, tmp_path)), write_class_videos(tmp_path / "others", "ab", 1, 40)
    assert cpde("learn", others, "-o", path, "--model", backbone, "--no-thumbnails") == 0
    assert (tmp_path / "actions.cpde.1.bak").read_bytes() == recognizer_file.read_bytes()
    assert b"JFIF" in recognizer_file.read_bytes() and b"JFIF" not in path.read_bytes()


def test_absent_or_different_weights_are_named(tmp_path, examples, make_backbone, video_run, green):
    moving = shutil.copytree(video_run, tmp_path / "run")
    ActionRecognizer.from_folder(examples, moving).save(tmp_path / "file")
    shutil.rmtree(moving)
    with pytest.raises(CpdeError, match="not on this machine"):
        ActionRecognizer.load(tmp_path / "file")
    with pytest.raises(CpdeError, match="differ"):
        ActionRecognizer.load(tmp_path / "file", make_backbone("test_resnet", 64, seed=5))
    assert ActionRecognizer.load(tmp_path / "file", video_run).predict(green, 0)[0].label == "green"


def test_predict_reports_a_bad_file_and_labels_the_rest(tmp_path, capsys, recognizer_file, green):
    shutil.copy(green, tmp_path / "-a [é],=.MP4")
    for name in ("bad.mp4", "._hidden.mp4", "notes.txt"):
        (tmp_path / name).write_text("x")
    assert cpde("predict", recognizer_file, tmp_path, green, "--json") == 1
    first, bad, last = json_lines(capsys.readouterr().out)
    assert (first["path"], first["label"], last["label"]) == (str(tmp_path / "-a [é],=.MP4"), "green", "green")
    assert set(bad) == {"path", "error"}
    assert cpde("predict", recognizer_file, green, "--csv") == 0
    [row] = csv.DictReader(capsys.readouterr().out.splitlines())
    assert float(row["p(green)"]) == pytest.approx(last["scores"]["green"], abs=1e-4)


def test_a_glob_may_give_names_that_start_with_a_dash(tmp_path, capsys, monkeypatch, recognizer_file, green):
    monkeypatch.chdir(tmp_path)
    shutil.copy(green, "-oX_000001.mp4")
    for separator in ([], ["--"]):
        assert cpde("predict", "--json", recognizer_file, *separator, "-oX_000001.mp4") == 0
        assert json_lines(capsys.readouterr().out)[0]["label"] == "green"


@pytest.mark.parametrize(
    "table",
    [
        "path,start,end,label\nlong.mp4,1.5,62,wave\n",
        "\ufeffMy footage;;;\r\n\r\nLabel;End;Start;Path\r\nwave ;1:02;1,5;.\\long.mp4\r\n;;;\r\n",
        "path,start,end,label\nlong.mp4,1.5E+00,62 s,wave\xa0\0",
        "path\tstart\tend\tlabel\nlong.mp4\t00:00:01.500\t0:01:02\twave",
    ],
)
def test_range_tables_as_people_save_them(tmp_path, table):
    (tmp_path / "ranges.csv").write_bytes(table.encode())
    [lesson] = read_lessons(tmp_path / "ranges.csv")
    assert (lesson.label, lesson.source) == ("wave", VideoRange(tmp_path / "long.mp4", 1.5, 62))


@pytest.mark.parametrize("row", ["a.mp4,5,2,x", "a.mp4,soon,2,x", 'a.mp4,1,"1,500",x', "a.mp4,1,5,2,5,x", "a.mp4,1,2,"])
def test_unclear_ranges_name_their_line(tmp_path, row):
    (tmp_path / "ranges.csv").write_text(f"path,start,end,label\n\n{row}\n")
    with pytest.raises(CpdeError, match="line 3"):
        read_lessons(tmp_path / "ranges.csv")


def test_learning_from_ranges(tmp_path, long_video, backbone, green):
    (tmp_path / "ranges.csv").write_text(f"path,start,end,label\n{long_video},1,2,red\n{long_video},9,10,green\n")
    assert ActionRecognizer.from_folder(tmp_path / "ranges.csv", backbone).predict(green)[0].label == "green"


def test_scan_finds_the_taught_stretches_and_embeds_each_frame_once(
    tmp_path, capsys, recognizer_file, long_video, embedded_frames
):
    files = "--vtt", tmp_path / "a.vtt", "--timeline", tmp_path / "a.png"
    assert cpde("scan", recognizer_file, long_video, "--json", *files) == 0
    segments = json_lines(capsys.readouterr().out)
    assert [segment["label"] for segment in segments] == ["red", "green", "purple"]
    assert [segment[key] for segment in segments for key in ("start", "end")] == pytest.approx(
        [0, 4, 8, 12, 12, 16], abs=0.7
    )
    assert sum(embedded_frames) == 16 * 5
    subtitles = (tmp_path / "a.vtt").read_text()
    assert "\n\n00:00:00.000 --> 00:00:0" in subtitles and subtitles.endswith("00:00:16.000\npurple\n")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("seed", range(5))
def test_the_best_path_beats_every_other(seed):
    gains = np.random.default_rng(seed).normal(size=(6, 3))
    costs = np.linspace(0.1, 1.5, 5)

    def total(path):
        return gains[range(6), path].sum() - costs[np.diff(path) != 0].sum()

    assert best_path(gains, costs) == list(max(itertools.product(range(3), repeat=6), key=total))


def test_scan_takes_a_video_shorter_than_its_window(tmp_path, recognizer):
    timeline = recognizer.scan(write_video(tmp_path / "a.mp4", class_frames(1, 9, 2)), threshold=0)
    assert [(each.start_seconds, each.end_seconds, each.label) for each in timeline.segments] == [
        (0, pytest.approx(0.2), "green")
    ]


@pytest.mark.parametrize("classifier", ["prototype", "logistic"])
def test_an_explanation_adds_up_to_the_score_that_decided(examples, video_run, green, classifier):
    recognizer = ActionRecognizer.from_folder(examples, video_run, classifier=classifier, thumbnails=False)
    why = recognizer.explain(green)
    score = recognizer.taught.scores(recognizer.embed(green), classifier).total[0, 0].max()
    parts = sum(primitive.contribution for primitive in why.primitives) + sum(why.remainders.values())
    assert parts == pytest.approx(float(score), abs=1e-4) and sum(why.frame_shares) == pytest.approx(1)
    assert all(set(primitive.learned_from) <= {"t0", "t1", "t2"} for primitive in why.primitives)
