"""Small footage with known contents: as video for a backbone, and as features."""

import numpy as np
import torch

from cpde_video.annotations.marks import Mark
from cpde_video.footage.index import FootageIndex
from cpde_video.footage.marked import MarkedFootage
from cpde_video.footage.takes import Take
from tests.helpers import write_video

RATE = 8
_COLOURS = {"jump": (250, 30, 30), "wave": (30, 30, 250), "nod": (30, 250, 30), None: (200, 200, 200)}


EVENTS = {"a.mp4": [(2, 5, "jump"), (9, 15, "wave"), (18, 21, "jump")], "b.mp4": [(3, 9, "wave"), (14, 17, "jump")]}


def room_frames(seconds, events, seed=0):
    """A grey square roams a room. During an event (start, end, action) it is larger, and has the action's colour."""
    random = np.random.default_rng(seed)
    frames = np.empty((round(seconds * RATE), 48, 64, 3), np.uint8)
    frames[:] = np.linspace(20, 220, 64)[:, None]
    for number, frame in enumerate(frames):
        action = next((action for start, end, action in events if start <= number / RATE < end), None)
        top, left, side = random.integers(16), random.integers(32), 30 if action else 8
        frame[top : top + side, left : left + side] = _COLOURS[action]
    return frames


def write_room(path, seconds, events, seed=0):
    return write_video(path, room_frames(seconds, events, seed), rate=RATE, g="16")


def write_table(path, events_by_video):
    rows = [
        f"{video},{start},{end},{label}\n" for video, events in events_by_video.items() for start, end, label in events
    ]
    path.write_text("path,start,end,label\n" + "".join(rows))
    return path


def write_marked_rooms(folder):
    """Two videos of `EVENTS`, and their table."""
    for seed, (name, events) in enumerate(EVENTS.items()):
        write_room(folder / name, 24, events, seed)
    return write_table(folder / "marks.csv", EVENTS)


def as_events(timeline):
    return [(segment.start_seconds, segment.end_seconds, segment.label) for segment in timeline.segments]


def assert_near(found, events, seconds=0.6):
    assert [event[2] for event in found] == [event[2] for event in events]
    assert np.allclose([event[:2] for event in found], [event[:2] for event in events], atol=seconds)


def feature_take(seconds, events, seed=0, first_step=0):
    """Noise, in which each action lifts channels of its own."""
    features = 0.3 * torch.randn(round(4 * seconds), 12, generator=torch.Generator().manual_seed(seed))
    for start, end, action in events:
        features[round(4 * start) : round(4 * end), list(_COLOURS).index(action) :: 4] += 1
    return Take(first_step, features, torch.empty(len(features), 0), torch.full((len(features), 2), 50.0))


def marked(seconds, events, seed=0, fully_annotated=True, marks=None):
    marks = [Mark.from_text(*event) for event in (events if marks is None else marks)]
    return MarkedFootage((feature_take(seconds, events, seed),), tuple(marks), fully_annotated)


def index_of(*takes):
    seconds = takes[-1].steps.stop / 4
    return FootageIndex("video", seconds, (0, seconds), takes)
