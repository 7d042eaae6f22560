import shutil
import threading
from contextlib import ExitStack, contextmanager

import pytest

from cpde_video.studio.options import ModelOptions
from cpde_video.studio.server import Server
from cpde_video.studio.session import Studio
from tests.footage.scenes import write_room
from tests.studio.client import EVENTS, Client


@pytest.fixture(autouse=True)
def private_data_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("cpde_video.studio.place.user_data_path", lambda name: tmp_path / "data" / name)


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    """Shared, so that it is indexed once. Tests keep their projects elsewhere."""
    folder = tmp_path_factory.mktemp("footage")
    for seed, (name, events) in enumerate(EVENTS.items()):
        write_room(folder / name, 30, events, seed)
    return folder


@pytest.fixture
def own_footage(tmp_path, footage):
    return shutil.copytree(footage, tmp_path / "own")


@pytest.fixture
def serving(backbone):
    @contextmanager
    def serve(folder, project=None, model=backbone):
        with Studio(folder, project, ModelOptions(str(model))) as studio:
            server = Server(studio, port=0)
            thread = threading.Thread(target=server.run)
            thread.start()
            try:
                with Client(server, studio) as client:
                    yield client
            finally:
                server.stop()
                thread.join()

    return serve


@pytest.fixture
def start(serving):
    """Like `serving`, until the test ends."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(serving(*arguments, **options))


@pytest.fixture
def client(start, footage, tmp_path):
    return start(footage, tmp_path / "work.json")
