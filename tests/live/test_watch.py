import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from datetime import UTC, datetime
from types import SimpleNamespace

import av
import pytest

from cpde_video import VideoError
from cpde_video.decoding.frames import GridFrame
from cpde_video.live import capture, opening
from cpde_video.live.backlog import Arrival, Backlog
from cpde_video.live.feed import Feed
from cpde_video.live.messages import Notice, Request
from cpde_video.live.source import LiveSource, without_secrets
from tests.footage.scenes import RATE, as_events, assert_near, room_frames, write_room
from tests.helpers import CPDE, cpde, json_lines, write_video
from tests.live.streams import UNSEEN, http, rtsp, segments, serving

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs FIFOs and signals")


def ended(lines):
    return [(line["start"], line["end"], line["label"]) for line in lines if line["event"] == "end"]


def captured(source, frame_rate=None):
    """What one connection gives, without a process of its own."""
    *messages, ending = capture.capture(Request(LiveSource.of(source), frame_rate))
    return messages, ending


@posix_only
def test_a_file_through_a_fifo_loses_nothing(tmp_path, capsys, room, room_file, recording):
    os.mkfifo(fifo := tmp_path / "fifo")
    threading.Thread(target=fifo.write_bytes, args=[recording.read_bytes()], daemon=True).start()
    before = datetime.now(UTC)
    assert cpde("watch", room_file, fifo) == 0
    lines = json_lines(capsys.readouterr().out)
    assert [line["event"] for line in lines] == ["start", "end", "start", "end"]
    assert ended(lines) == as_events(room.scan(recording))
    times = [datetime.fromisoformat(line["time"]) for line in lines]
    assert [before, *times] == sorted([before, *times])


@posix_only
def test_lines_come_while_the_pipe_is_open_and_sigterm_ends_the_open_action(tmp_path, room_file):
    video = write_room(tmp_path / "a.ts", 20, [(4, 20, "wave")])
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*CPDE, "watch", room_file, "-"], **pipes) as process:
        process.stdin.write(video.read_bytes())
        process.stdin.flush()
        start = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGTERM)
        [end] = json_lines(process.stdout.read())
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, start["event"], end["event"], end["start"]) == (0, "start", "end", start["start"])


def test_a_lost_stream_ends_its_action_and_is_tried_again(tmp_path, room, recording, caplog):
    cut_short = write_room(tmp_path / "a.ts", 10, [(4, 10, "wave")]).read_bytes()
    with serving(http(cut_short), http(b"", "503 Busy"), http(recording.read_bytes())) as host:
        events = room.watch(f"http://admin:hunter2@{host}/hunter2?token=hunter2")
        first, *others = segments(list(itertools.islice(events, 6)))
        events.close()
    assert_near([first], [(4, 10, "wave")])
    # The two pauses, less the doubt about where an action starts.
    resumed = others[0][0] - 4
    assert resumed >= 10 + 0.5 + 1 - 0.5
    assert_near([(start - resumed, end - resumed, label) for start, end, label in others], UNSEEN, 1)
    assert f"http://{host} is lost" in caplog.text and "in 0.5 s" in caplog.text and "in 1 s" in caplog.text
    assert "hunter2" not in caplog.text


def test_an_rtsp_camera_is_watched(room, recording):
    with serving(rtsp(recording)) as host:
        events = room.watch(f"RTSP://admin:hunter2@{host}/main")
        assert_near(segments(list(itertools.islice(events, 4))), UNSEEN)
        events.close()


def test_giving_up_is_an_error_after_the_open_action_has_ended(tmp_path, capsys, room_file):
    with serving(write_room(tmp_path / "a.ts", 10, [(4, 10, "wave")]).read_bytes(), reads_request=False) as host:
        assert cpde("watch", room_file, f"tcp://{host}", "--give-up", 0) == 1
    output = capsys.readouterr()
    assert_near(ended(json_lines(output.out)), [(4, 10, "wave")])
    assert "has closed it" in output.err


def test_a_recording_on_a_server_ends_and_a_reset_clock_goes_on(recording):
    twice = 2 * recording.read_bytes()
    with serving(http(twice, "200 OK", f"Content-Length: {len(twice)}")) as host:
        messages, ending = captured(f"http://{host}/")
    assert ending.failure is None
    assert messages.pop(80) == Notice("has its clock reset. Times go on from there.", is_break=True)
    assert [frame.step for frame in messages] == list(range(160))


def test_a_bare_stream_is_timed_by_the_given_rate(tmp_path):
    video = write_video(tmp_path / "a.mjpeg", room_frames(5, []), "mjpeg", "yuvj420p", rate=RATE)
    with Feed(video, frame_rate=4) as feed:
        assert [arrival.frame.step for arrival in feed] == list(range(5 * RATE))


def test_neither_a_playlist_nor_a_redirection_leads_to_a_file(tmp_path, recording):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:20\n#EXTINF:20,\nfile:{recording}\n#EXT-X-ENDLIST\n".encode()
    answers = (
        http(playlist, "200 OK", "Content-Type: application/vnd.apple.mpegurl"),
        http(f"ffconcat version 1.0\nfile '{recording}'\n".encode()),
        http(b"", "302 Found", f"Location: file://{recording}"),
    )
    with serving(*answers) as host:
        for _ in answers:
            messages, ending = captured(f"http://{host}/a.m3u8")
            assert not messages and "playlist" in ending.failure
    (file := tmp_path / "a.m3u8").write_bytes(playlist)
    with Feed(file) as feed, pytest.raises(VideoError, match="playlist"):
        list(feed)


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:hunter2@camera:554/main", "rtsp://camera:554"),
        ("rtsp://admin:hun@ter2@[::1]:554", "rtsp://[::1]:554"),
        ("rtmp://camera/live/hunter2", "rtmp://camera"),
        ("srt://camera:9000?passphrase=hunter2", "srt://camera:9000"),
        ("rtsp://admin:22/hunter2@camera/main", "rtsp://…"),
        ("http://camera/main?token=a@hunter2", "http://…"),
        ("rtsp://admin:hunter2", "rtsp://…"),
        ("admin:hunter2@camera", "…"),
    ],
)
def test_only_the_host_of_an_address_is_shown(address, shown):
    assert without_secrets(address) == shown


def test_no_message_holds_the_password(capfd, room, room_file):
    with serving(*[http(b"", "403 Forbidden")] * 2) as host:
        address = f"http://admin:hunter2@{host}/a?token=hunter2"
        with pytest.raises(VideoError, match="check the name and password") as caught:
            next(room.watch(address))
        for words in (
            [room_file, address],
            [address, room_file],
            [address, "0"],
            [room_file, address, "hunter2"],
            [room_file, f"--source={address}", "0"],
            [room_file, f"--lag={address}", "0"],
            [room_file, "--threshold", address],
            [room_file, address.replace("://", ":/")],
            [room_file, address.replace("http", "ftp")],
            [room_file, "camera/hunter2"],
        ):
            assert cpde("watch", *words) in (1, 2)
    assert "hunter2" not in "".join([*capfd.readouterr(), *traceback.format_exception(caught.value)])


def test_each_system_has_its_name_for_a_camera(monkeypatch):
    devices = [SimpleNamespace(name=name, media_types=[kind]) for name, kind in (("Mic", "audio"), ("Cam", "video"))]
    monkeypatch.setattr(opening, "enumerate_input_devices", lambda _: devices)
    names = [opening.camera_of(LiveSource.of(0), system)[:2] for system in ("linux", "darwin", "win32")]
    assert names == [("v4l2", "/dev/video0"), ("avfoundation", "0:none"), ("dshow", "video=Cam")]
    with pytest.raises(VideoError, match="counted from 0"):
        opening.camera_of(LiveSource.of("1"), "win32")


def test_a_camera_is_read_until_it_is_lost(monkeypatch):
    picture = "testsrc=size=64x48:rate=30:duration=2,format=yuyv422"
    monkeypatch.setattr(capture, "open_source", lambda *_: av.open(picture, "r", "lavfi"))
    frames, ending = captured(0)
    assert [(frame.step, frame.pixels.shape) for frame in frames] == [(step, (48, 64, 3)) for step in range(8)]
    assert ending.failure and not ending.is_final


def test_a_decoder_that_is_too_slow_skips_to_key_frames(monkeypatch):
    clock = SimpleNamespace(now=0)

    def decode(packet):
        clock.now += 2
        return [packet.number]

    monkeypatch.setattr(capture, "time", SimpleNamespace(monotonic=lambda: clock.now))
    stream = SimpleNamespace(codec_context=SimpleNamespace(decode=decode))
    packets = [SimpleNamespace(number=number, is_keyframe=number % 10 == 0) for number in range(20)]
    assert list(capture._decoded(stream, packets, budget=1)) == [*range(5), *range(10, 15)]
    assert list(capture._decoded(stream, packets, budget=None)) == list(range(20))


def fill(backlog, count, now, tick):
    for step in range(count):
        now.seconds += tick
        backlog.put(Arrival(GridFrame(step, None), None))


@pytest.mark.parametrize("awaits_reader", [False, True])
def test_a_live_source_loses_frames_to_a_slow_reader(awaits_reader):
    now = SimpleNamespace(seconds=0)
    backlog = Backlog(awaits_reader, clock=lambda: now.seconds)
    fill(backlog, 100, now, 0.25)
    notice, *arrivals = iter(lambda: backlog.get(0), None)
    assert notice.is_break
    assert [arrival.frame.step for arrival in arrivals] == [96, 97, 98, 99]


@pytest.mark.parametrize(("awaits_reader", "tick", "count"), [(False, 0.05, 100), (True, 0.4, 33)])
def test_a_recording_waits_and_so_does_a_slowly_decoded_one_while_the_model_loads(awaits_reader, tick, count):
    now = SimpleNamespace(seconds=0)
    backlog = Backlog(awaits_reader, clock=lambda: now.seconds)
    writer = threading.Thread(target=fill, args=(backlog, count, now, tick))
    writer.start()
    time.sleep(0.2)
    assert writer.is_alive()
    assert [backlog.get(60).frame.step for _ in range(count)] == list(range(count))
