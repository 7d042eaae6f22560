import pytest

from cpde_video import ActionRecognizer
from tests.footage.scenes import write_marked_rooms, write_room
from tests.live.streams import UNSEEN


@pytest.fixture(scope="session")
def room_marks(tmp_path_factory):
    return write_marked_rooms(tmp_path_factory.mktemp("room"))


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
