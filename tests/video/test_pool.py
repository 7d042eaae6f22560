import gc
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from cpde_core import CpdeError
from cpde_video import VideoError, VideoRange
from cpde_video.decoding.pool import Decoders
from tests.helpers import frame_number, numbered_frames, plain_decode, write_video

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and fork")
JOBS = """import os, signal, time
def pid(_): return os.getpid()
def hang(_): time.sleep(600)
def crash(_): os.abort()
def killed(_): os.kill(os.getpid(), signal.SIGKILL)
def interrupt(_):
    os.kill(os.getppid(), signal.SIGINT)
    time.sleep(600)
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("pool") / "a.mp4", numbered_frames(60), g="10")


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    return __import__("jobs")


@pytest.fixture
def decoders():
    with Decoders(1) as decoders:
        yield decoders


def middle(decoders, source):
    return frame_number(decoders.sample(source, 1).pixels[0])


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_one_process_serves_every_kind_of_call(decoders, path, jobs, monkeypatch, caplog):
    decoders.start()
    pid = decoders.call(jobs.pid, path)
    frames = decoders.sample(path, 3)
    assert np.array_equal(frames.pixels, plain_decode(path, 3))
    assert (frames.seconds, frames.times) == (6, pytest.approx([1, 3, 5]))
    assert middle(decoders, path.read_bytes()) == 30 and decoders.duration(path) == 6
    assert [(frame.step, frame_number(frame.pixels)) for frame in decoders.grid(path, 2, 96, 1)] == [(1, 30), (2, 50)]
    monkeypatch.chdir(path.parent)
    assert [middle(decoders, VideoRange("a.mp4", 5, 9)) for _ in range(2)] == [55, 55]
    assert caplog.messages == ["a.mp4 ends at 6.00 s, so the range that runs past it to 9 s is cut short."]
    for source, message in ((Path("absent.mp4"), "no such file"), (b"junk", r"in memory \(4 bytes\)")):
        with pytest.raises(VideoError, match=message):
            decoders.sample(source, 1)
    with pytest.raises(CpdeError, match="Ask for 1 to 256"):
        decoders.sample(path, 0)
    assert decoders.call(jobs.pid, path) == pid
    decoders.close()
    assert not is_alive(pid) and pickle.loads(pickle.dumps(decoders)).size == 1


def test_threads_get_their_own_answers_while_a_grid_waits(decoders, path):
    grid = decoders.grid(path, 0.001, 96)
    assert next(grid).step == 0
    with ThreadPoolExecutor(4) as executor:
        found = executor.map(lambda n: middle(decoders, VideoRange(path, n / 10, (n + 1) / 10)), range(40))
        assert list(found) == list(range(40))
    assert next(grid).step == 1
    del grid
    assert middle(decoders, path) == 30


@pytest.mark.parametrize(("fault", "message"), [("hang", "or hung"), ("crash", "crashed"), ("killed", "memory")])
def test_a_decoder_that_hangs_or_dies_costs_one_clip(decoders, path, jobs, monkeypatch, fault, message):
    decoders.call(jobs.pid, path)
    with monkeypatch.context() as patch, pytest.raises(VideoError, match=message):
        patch.setenv("CPDE_DECODE_SECONDS", "0.1" if fault == "hang" else "60")
        decoders.call(getattr(jobs, fault), path)
    assert middle(decoders, path) == 30


def test_ctrl_c_leaves_no_stale_answer(decoders, path, jobs):
    pid, handler = decoders.call(jobs.pid, path), signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        decoders.call(jobs.interrupt, path)
    signal.signal(signal.SIGINT, handler)
    assert not is_alive(pid) and middle(decoders, path) == 30


def test_processes_end_with_their_pool(path, jobs):
    decoders = Decoders(1)
    pid = decoders.call(jobs.pid, path)
    del decoders
    gc.collect()
    assert not is_alive(pid)


def test_a_forked_child_has_its_own_processes_and_all_end_at_exit(path, jobs, tmp_path):
    script = f"""
import os, sys, pathlib
sys.path.insert(0, {str(tmp_path)!r})
import jobs
from cpde_video.decoding.pool import Decoders
decoders, path = Decoders(1), pathlib.Path({str(path)!r})
print(decoders.call(jobs.pid, path), flush=True)
if os.fork():
    os.wait()
print(decoders.call(jobs.pid, path), flush=True)
assert "torch" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    before, in_child, after = map(int, result.stdout.split())
    assert before == after != in_child and not result.stderr
    assert not is_alive(before) and not is_alive(in_child)
