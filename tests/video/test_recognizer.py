import csv
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from pytorchvideo.data.encoded_video import EncodedVideo

from cpde_core import CpdeError
from cpde_video import ActionRecognizer, VideoError, VideoRange, read_frames
from cpde_video.features.encoder import FrameEncoder
from tests.helpers import class_frames, cpde, json_lines, write_class_videos, write_video


@pytest.fixture(scope="module")
def recognizer(recognizer_file):
    return ActionRecognizer.load(recognizer_file)


@pytest.fixture(scope="module")
def green(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("new") / "green.mp4", class_frames(1, seed=9))


@pytest.fixture
def embedded_frames(monkeypatch):
    """Counts the frames that go through a backbone."""
    counts, encode = [], FrameEncoder.__call__
    monkeypatch.setattr(
        FrameEncoder, "__call__", lambda self, clips: counts.append(clips[:, :, 0, 0, 0].numel()) or encode(self, clips)
    )
    return counts


@pytest.mark.parametrize("classifier", ["ridge", "prototype", "logistic"])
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
    assert sum(embedded_frames) == 2 * 8
    assert "100.0% (11 of 11 clips)" in output.out and "broken.mp4" in output.err
    more = write_class_videos(tmp_path / "more", ["pink"], 1, first_class=31)
    assert cpde("learn", more, "-o", path, "--add") == 0
    assert ActionRecognizer.load(path).classes == ["blue", "green", "pink", "purple", "red"]
    assert sum(embedded_frames) == 3 * 8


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


@pytest.mark.parametrize("classifier", ["ridge", "prototype", "logistic"])
@pytest.mark.parametrize("model", ["video_run", "backbone"])
def test_an_explanation_adds_up_to_the_score_that_decided(request, examples, green, classifier, model):
    location = request.getfixturevalue(model)
    recognizer = ActionRecognizer.from_folder(examples, location, classifier=classifier, thumbnails=False)
    why = recognizer.explain(VideoRange(green, 0, 1))
    score = float(recognizer.clip_classifier.support_set.scores(recognizer.embed(green)).total.max())
    parts = sum(primitive.contribution for primitive in why.primitives) + sum(why.remainders.values())
    assert (why.score, parts) == pytest.approx((score, score), abs=1e-4)
    assert sum(why.frame_shares) == pytest.approx(1, abs=1e-3)
    assert all(set(primitive.learned_from or ()) <= {"t0", "t1", "t2"} for primitive in why.primitives)


def test_it_teaches_from_and_predicts_on_what_programs_hold(backbone, examples, green):
    def pictures(number, seed):
        return list(map(Image.fromarray, class_frames(number, seed)))

    taught = {"red": [pictures(0, 0), class_frames(0, 1)], "green": (examples / "green/0.mp4").read_bytes()}
    recognizer = ActionRecognizer.from_examples(taught | {"purple": pictures(2, 0)}, backbone)
    assert [example.label for example in recognizer.examples] == ["red", "red", "green", "purple"]
    frames = read_frames(green, 10)
    with green.open("rb") as file:
        forms = [green.read_bytes(), file, list(frames), list(map(Image.fromarray, frames))]
        assert torch.allclose(recognizer.embed(forms), recognizer.embed(green), atol=1e-4)
    assert len(recognizer.predict(list(frames))) == 1 and recognizer.predict([]) == []


@pytest.mark.parametrize(
    "mistake",
    [
        lambda recognizer: recognizer.predict(None),
        lambda recognizer: recognizer.predict([7]),
        lambda recognizer: recognizer.predict([[]]),
        lambda recognizer: recognizer.predict(b"no video"),
        lambda recognizer: recognizer.predict(np.zeros((8, 8, 3))),
        lambda recognizer: recognizer.predict([np.zeros((8, 8, 3)), np.zeros((9, 9, 3))]),
        lambda recognizer: recognizer.predict(np.full((2, 8, 8, 3), "a")),
        lambda recognizer: recognizer.predict(np.full((2, 8, 8, 3), np.nan)),
        lambda recognizer: recognizer.predict(class_frames(0, 0), threshold="high"),
        lambda recognizer: recognizer.classify(torch.zeros(1, 3)),
        lambda recognizer: recognizer.classify([1, 2]),
        lambda recognizer: recognizer.explain(3.5),
        lambda recognizer: recognizer.save(None),
        lambda recognizer: recognizer.with_examples(None),
        lambda recognizer: recognizer.with_examples({"a": []}),
        lambda recognizer: recognizer.with_examples({3: class_frames(0, 0)}),
        lambda recognizer: recognizer.with_settings(classifier="best"),
        lambda recognizer: recognizer.without_examples("blue"),
        lambda recognizer: recognizer.without_examples("0.mp4"),
        lambda recognizer: recognizer.without_examples(*recognizer.examples),
        lambda recognizer: recognizer.relabeled(1, " "),
    ],
)
def test_every_mistake_is_a_cpde_error(recognizer, mistake):
    with pytest.raises(CpdeError):
        mistake(recognizer)


def test_threads_may_share_a_recogniser_and_its_decoders(recognizer, green, monkeypatch):
    [expected] = recognizer.predict(green)
    jobs = [lambda: recognizer.explain(green).prediction, lambda: recognizer.predict([green] * 3)[2]] * 3
    with ThreadPoolExecutor(4) as executor:
        for prediction in executor.map(lambda job: job(), jobs):
            assert prediction.scores == pytest.approx(expected.scores, abs=1e-4)
    monkeypatch.setattr(subprocess, "Popen", None)
    assert recognizer.predict(green)[0].label == "green"


def test_examples_are_listed_removed_and_relabelled(tmp_path, capsys, recognizer_file):
    path = Path(shutil.copy(recognizer_file, tmp_path))

    def labels(*edit):
        assert cpde("examples", path, *edit) == 0
        listed = [line.split("|")[2].strip() for line in capsys.readouterr().out.splitlines()[2:]]
        assert listed == [example.label for example in ActionRecognizer.load(path).examples]
        return " ".join(listed)

    assert labels() == "green green green purple purple purple red red red"
    assert labels("--relabel", "1", "RED") == "red green green purple purple purple red red red"
    assert not list(tmp_path.glob("*.bak"))
    assert labels("--remove", "purple", "green/1.mp4") == "red green red red red"
    assert labels("--relabel", "red", "Red") == "Red green Red Red Red"
    assert len(ActionRecognizer.load(tmp_path / "actions.cpde.1.bak").examples) == 9


def test_add_keeps_the_files_privacy_and_classes_and_obeys_its_options(tmp_path, capsys, examples, backbone):
    path, more = tmp_path / "file", write_class_videos(tmp_path / "more", ["RED"], 1, 7)
    assert cpde("learn", examples, "-o", path, "--model", backbone, "--no-thumbnails") == 0
    path.chmod(0o600)
    assert cpde("learn", more, "-o", path, "--add", "--classifier", "prototype") == 0
    added = ActionRecognizer.load(path)
    assert (added.classes, len(added.examples), added.knowledge.classifier) == (
        ["green", "purple", "red"],
        10,
        "prototype",
    )
    assert b"JFIF" not in path.read_bytes() and path.stat().st_mode & 0o777 == 0o600
    for option in (["--frames", "3"], ["--precision", "bfloat16"], ["--region", "0,0,9,9"], ["--crop", "centre"]):
        assert cpde("learn", more, "-o", path, "--add", *option) == 1
        assert "learn again" in capsys.readouterr().err


def test_stripping_thumbnails_keeps_a_backup(tmp_path, examples, recognizer_file):
    path = Path(shutil.copy(recognizer_file, tmp_path))
    assert cpde("learn", examples, "-o", path, "--add", "--no-thumbnails") == 0
    assert b"JFIF" not in path.read_bytes()
    assert (tmp_path / "actions.cpde.1.bak").read_bytes() == recognizer_file.read_bytes()


def test_a_known_clip_under_another_label_is_a_correction(tmp_path, capsys, examples, recognizer_file):
    path = Path(shutil.copy(recognizer_file, tmp_path))
    (tmp_path / "more/green").mkdir(parents=True)
    shutil.copy(examples / "red/0.mp4", tmp_path / "more/green")
    assert cpde("learn", tmp_path / "more", "-o", path, "--add") == 0
    assert "0.mp4 was taught as 'red', and is now 'green'" in capsys.readouterr().err
    assert Counter(each.label for each in ActionRecognizer.load(path).examples) == {"green": 4, "purple": 3, "red": 2}


def test_nothing_is_saved_over_a_users_file(tmp_path, recognizer, recognizer_file, green):
    why = recognizer.explain(green)
    for name, save in (("clip.mp4", recognizer.save), ("clip.mp4", why.save), ("notes.html", why.save)):
        path = Path(shutil.copy(green, tmp_path / name))
        with pytest.raises(CpdeError):
            save(path)
        assert path.read_bytes() == green.read_bytes()
    for option, name in (("--vtt", "film.vtt"), ("--timeline", "poster.png")):
        (tmp_path / name).write_text("WEBVTT")
        assert cpde("scan", recognizer_file, green, option, tmp_path / name) == 1
        assert (tmp_path / name).read_text() == "WEBVTT"
    why.save(tmp_path / "page.html"), why.save(tmp_path / "page.html")


def test_an_unusable_cache_does_not_stop_learning(tmp_path, capsys, monkeypatch, examples, backbone):
    (tmp_path / "taken").touch()
    monkeypatch.setenv("CPDE_CACHE", str(tmp_path / "taken/cache"))
    assert cpde("learn", examples, "-o", tmp_path / "file", "--model", backbone) == 0
    assert capsys.readouterr().err.count("CPDE_CACHE") == 1


def test_predict_points_to_scan_for_uncut_footage(tmp_path, capsys, recognizer_file, green):
    minute = write_video(tmp_path / "minute.mp4", class_frames(1, 9, 60), rate=1)
    assert cpde("predict", recognizer_file, minute, green) == 0
    [message] = capsys.readouterr().err.splitlines()
    assert "minute.mp4 lasts 60 s" in message and "cpde scan" in message


def test_a_region_hides_the_rest_and_is_stored(tmp_path, backbone):
    def beside(left, right, seed):
        return np.concatenate([class_frames(left, seed), class_frames(right, seed)], axis=2)

    clips = {"red": [beside(5, 0, 0), beside(6, 0, 1)], "green": [beside(5, 1, 0), beside(6, 1, 1)]}
    ActionRecognizer.from_examples(clips, backbone, region="64,0,64,48").save(tmp_path / "file")
    recognizer = ActionRecognizer.load(tmp_path / "file")
    assert torch.equal(*recognizer.embed([beside(0, 1, 5), beside(7, 1, 5)]))
    assert recognizer.predict(beside(0, 1, 5).repeat(2, 1).repeat(2, 2), 0)[0].label == "green"
    with pytest.raises(VideoError, match="next to nothing of its 64×48"):
        recognizer.predict(class_frames(1, 5))


def test_a_frozen_frame_gets_no_label_unless_the_action_is_still(backbone):
    def frozen(number, seed):
        return class_frames(number, seed)[[4] * 10]

    recognizer = ActionRecognizer.from_examples({"moving": class_frames(0, 0), "still": frozen(1, 0)}, backbone)
    predictions = recognizer.predict([class_frames(0, 0), frozen(0, 0), frozen(1, 0)])
    assert [prediction.label for prediction in predictions] == ["moving", None, "still"]


def test_one_action_is_enough_and_not_this_is_never_a_label(backbone):
    lone = ActionRecognizer.from_examples({"red": [class_frames(0, seed) for seed in range(3)]}, backbone)
    assert lone.predict(class_frames(0, 1))[0].label == "red"
    corrected = lone.with_examples({"not this": [class_frames(1, 0), class_frames(0, 1)]})
    predictions = corrected.predict([class_frames(0, 0), class_frames(1, 0)])
    assert [(each.label, each.scores) for each in predictions] == [("red", {"red": 1}), (None, {"red": 1})]
