import os
import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest

from cpde_core import CpdeError
from cpde_video import ActionRecognizer, Cluster, VideoError, VideoRange
from cpde_video.cluster import connection, tasks
from tests.footage.scenes import write_room
from tests.helpers import cpde
from tests.live.streams import UNSEEN

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def archive(tmp_path_factory, recording):
    folder = tmp_path_factory.mktemp("archive")
    for number in range(4):
        write_room(folder / f"{number}.mp4", 20 - number, UNSEEN, number)
    (folder / "1b.mp4").write_text("no video")
    (folder / "2b.ts").write_bytes(2 * recording.read_bytes())
    return folder


def test_the_command_prints_what_one_process_prints(tmp_path, monkeypatch, capsys, client, room_file, archive):
    monkeypatch.chdir(archive.parent)
    # The workers keep the cache that they started with.
    monkeypatch.setenv("CPDE_CACHE", str(tmp_path))
    runs = []
    for extra in ([], ["--scheduler", client.scheduler.address]):
        status = cpde("scan", room_file, archive.name, "--json", *extra)
        output = capsys.readouterr()
        runs.append((status, output.out, [line for line in output.err.splitlines() if archive.name in line]))
    assert runs[0] == runs[1]
    status, lines, (error, warning) = runs[1]
    assert (status, lines.count("\n")) == (1, 12)
    assert "Cannot read" in error and "clock reset" in warning
    assert set(client.run(lambda: tasks._loaded.cache_info().misses).values()) <= {0, 1}


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_nothing_is_lost_when_a_worker_is_killed_in_the_middle_of_a_video(tmp_path, client, room, archive):
    videos = [shutil.copy(archive / f"{number}.mp4", tmp_path) for number in range(4)]
    videos.append(VideoRange(videos[0], 2, 9))
    deed = tmp_path / "killed"

    def plant():
        index = ActionRecognizer.index

        def die_once(self, video, on_progress):
            if Path(str(video)).name == "1.mp4" and not deed.exists():
                deed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return index(self, video, on_progress)

        ActionRecognizer.index = die_once

    client.run(plant)
    with Cluster(client) as cluster:
        timelines = list(cluster.scan_each(room, videos, bridge_seconds=1))
    assert deed.exists() and client.status == "running"
    assert timelines == list(room.scan_each(videos, bridge_seconds=1))


def job_of(room_file, **changes):
    fields = {"device": "auto", "precision": "float32", "window_seconds": None, "version": tasks.version("cpde")}
    return tasks.Job(room_file.read_bytes(), **fields | changes)


def test_a_worker_says_what_it_lacks(tmp_path, room_file, recording):
    for video, reason in ((tmp_path / "elsewhere.mp4", "cannot see it"), (recording, "another file")):
        error = tasks.score(job_of(room_file), video, size=1).result
        assert isinstance(error, VideoError) and reason in error.reason
    with pytest.raises(CpdeError, match="Install the same"):
        tasks.score(job_of(room_file, version="0.0"), recording, None)


def test_the_workers_keep_the_clients_precision(client, room_file):
    recognizer = ActionRecognizer.load(room_file)
    assert Cluster(client)._job(recognizer, None).precision == recognizer.model.encoder.precision != "auto"


def test_a_missing_scheduler_or_extra_is_named(monkeypatch):
    monkeypatch.setattr(connection, "MAX_CONNECTING_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{deaf.getsockname()[1]}", "", "scheduler.json"):
            with pytest.raises(CpdeError, match="Start one with `dask scheduler`"):
                Cluster(address)
    monkeypatch.setattr(connection, "find_spec", lambda _: None)
    with pytest.raises(CpdeError, match=r"\.\[cluster\]"):
        Cluster("")
