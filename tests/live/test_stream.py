from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import torch
from PIL import Image

from cpde_core import CpdeError
from cpde_video import ActionRecognizer
from cpde_video.footage.scanner import Scanner
from cpde_video.live.pacing import Pacer
from tests.footage.scenes import RATE, as_events, assert_near, room_frames, write_room
from tests.helpers import class_frames, write_video
from tests.live.streams import UNSEEN, push_all, segments

FRAMES = room_frames(20, UNSEEN, 5)
TIMES = np.arange(len(FRAMES)) / RATE


def decoded(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.fixture
def judged(monkeypatch):
    """Each take that is judged, with its evidence."""
    calls, evidence = [], Scanner.evidence

    def spy(self, take, rows):
        calls.append((take, evidence(self, take, rows)))
        return calls[-1][1]

    monkeypatch.setattr(Scanner, "evidence", spy)
    return calls


@pytest.mark.parametrize("taught_by", ["marks", "clips"])
def test_a_stream_scores_each_step_as_a_scan_does(tmp_path, room, recognizer_file, judged, taught_by):
    if taught_by == "marks":
        recognizer, video = room, write_room(tmp_path / "a.mp4", 41, [*UNSEEN, (30, 33, "jump")])
    else:
        frames = np.concatenate([class_frames(number, 9, 36) for number in (0, 11, 1, 2)])
        recognizer, video = ActionRecognizer.load(recognizer_file), write_video(tmp_path / "a.mp4", frames, rate=RATE)
    events = push_all(recognizer.stream(), decoded(video))
    scores = torch.cat([evidence.scores for _, evidence in judged])
    scored = recognizer.score(video)
    # The index is stored in float16.
    assert torch.allclose(scores, scored.evidence[0].scores, atol=0.02)
    assert len(segments(events)) == 3
    assert_near(segments(events), as_events(scored.timeline()), 0.3)


@pytest.mark.parametrize("lag", [None, 9])
def test_every_event_comes_within_the_stated_lag(room, lag):
    stream, delays = room.stream(lag_seconds=lag), []
    marks = [(start + start // 8 / 4, start + 3.5, "jump") for start in range(2, 34, 8)]
    for number, frame in enumerate(room_frames(40, marks)):
        delays += [number / RATE - event.seconds for event in stream.push(frame, number / RATE)]
    assert len(delays) >= 7
    assert stream.lag_seconds - 2 <= min(delays) <= max(delays) <= stream.lag_seconds


def test_each_step_gets_the_picture_on_show_at_its_middle():
    times = 100 + np.random.default_rng(0).uniform(0.01, 1, 200).cumsum()
    pacer = Pacer(0, times[0])
    shown = {}
    for number, time in enumerate(times[1:], 1):
        picture, steps = pacer.push(number, time)
        assert not pacer.push("late", time - 0.005)[1]
        shown |= dict.fromkeys(steps, picture)
    assert list(shown) == list(range(min(shown), max(shown) + 1))
    assert list(shown.values()) == [np.searchsorted(times, (step + 0.5) / 4 + 6e-4) - 1 for step in shown]


def test_irregular_pil_images_on_the_wall_clock(room):
    kept = np.random.default_rng(0).random(len(FRAMES)) < 0.7
    events = push_all(room.stream(), list(map(Image.fromarray, FRAMES[kept])), 1.8e9 + TIMES[kept])
    assert_near([(start - 1.8e9, end - 1.8e9, label) for start, end, label in segments(events)], UNSEEN)


def test_a_camera_may_reuse_its_array(room):
    stream, array, events = room.stream(), FRAMES[0].copy(), []
    for frame, time in zip(FRAMES, TIMES, strict=True):
        array[:] = frame
        events += stream.push(array, time)
    assert events + stream.close() == push_all(room.stream(), FRAMES)


@pytest.mark.parametrize("jump", [60, -60])
def test_a_gap_or_a_jump_ends_the_open_action(room, jump):
    events = push_all(room.stream(), FRAMES, 100 + TIMES + jump * (TIMES >= 13.5))
    assert_near(segments(events), [(104, 107, "jump"), (111, 113.5, "wave"), (113.5 + jump, 116 + jump, "wave")])


def test_an_action_goes_on_through_a_change_of_size_but_not_of_shape(room):
    larger = [*FRAMES[:108], *FRAMES[108:].repeat(2, 1).repeat(2, 2)]
    assert_near(segments(push_all(room.stream(), larger)), UNSEEN)
    wider = [*FRAMES[:108], *FRAMES[108:].repeat(2, 2)]
    assert_near(segments(push_all(room.stream(), wider))[:2], [UNSEEN[0], (11, 13.5, "wave")])


def test_only_the_region_is_watched(room_marks, backbone):
    recognizer = ActionRecognizer.from_examples(room_marks, backbone, fully_annotated=True, region="8,0,56,48")
    beside = np.concatenate([FRAMES, room_frames(20, [(0, 20, "jump")])], 2)
    assert_near(segments(push_all(recognizer.stream(), beside)), UNSEEN)
    with pytest.raises(CpdeError, match="region 8,0,56,48"):
        recognizer.stream().push(FRAMES[0, :, :10], 0)


def test_what_is_kept_does_not_grow(room, judged):
    push_all(room.stream(), np.tile(FRAMES[::2], (4, 1, 1, 1)), np.arange(320) / 4)
    lengths = [len(take) for take, _ in judged]
    assert max(lengths[20:]) == max(lengths[:20]) < 100


def test_threads_with_a_stream_each_share_a_recogniser(room):
    scripts = [UNSEEN, [(2, 8, "wave"), (12, 15, "jump")]]
    with ThreadPoolExecutor(2) as executor:
        results = executor.map(lambda script: push_all(room.stream(), room_frames(20, script)), scripts)
    for events, script in zip(results, scripts, strict=True):
        assert_near(segments(events), script)


def test_mistakes_are_named_and_cost_nothing(room, caplog):
    stream = room.stream()
    events = [event for number in range(100) for event in stream.push(FRAMES[number], TIMES[number])]
    for frame, time in ((FRAMES[0], float("nan")), (FRAMES[0], None), (FRAMES[0], 1.8e12), (FRAMES[0, 0], 99)):
        with pytest.raises(CpdeError, match="A frame"):
            stream.push(frame, time)
    assert events + push_all(stream, FRAMES[100:], TIMES[100:]) == push_all(room.stream(), FRAMES)
    assert stream.close() == []
    with pytest.raises(CpdeError, match="lag can be from"):
        room.stream(lag_seconds=0.5)
    assert push_all(stream, FRAMES, 1000 * TIMES) == []
    assert caplog.text.count("in seconds?") == 1
