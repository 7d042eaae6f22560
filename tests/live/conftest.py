import pytest

from cpde_video import ActionRecognizer
from tests.footage.scenes import write_room, write_table
from tests.live.streams import UNSEEN

EVENTS = {"a.mp4": [(2, 5, "jump"), (9, 15, "wave"), (18, 21, "jump")], "b.mp4": [(3, 9, "wave"), (14, 17, "jump")]}


@pytest.fixture(scope="session")
def room_marks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("room")
    for seed, (name, events) in enumerate(EVENTS.items()):
        write_room(folder / name, 24, events, seed)
    return write_table(folder / "marks.csv", EVENTS)


@pytest.fixture(scope="session")
def room_file(room_marks, backbone):
    path = room_marks.with_name("room.cpde")
    ActionRecognizer.from_examples(room_marks, backbone, fully_annotated=True).save(path)
    return path


@pytest.fixture(scope="session")
def room(room_file):
    return ActionRecognizer.load(room_file)


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    return write_room(tmp_path_factory.mktemp("recording") / "c.ts", 20, UNSEEN, 5)
