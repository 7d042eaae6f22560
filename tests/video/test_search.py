import os

import pytest
from PIL import Image

from cpde_video import read_frames
from cpde_video.data import search
from cpde_video.data.search import clips_under
from tests.helpers import frame_number, numbered_frames, write_video

FRAMES = numbered_frames(10)


@pytest.mark.parametrize(
    ("made", "codec", "names"),
    [
        ("a.h264", "libx264", ["a.264", "ch1", "a.bin"]),
        ("a.mjpeg", "mjpeg", ["a.MJPG", "camera"]),
        ("a.vob", "mpeg2video", ["a.MOD", "b.vob", "avseq01.dat"]),
        ("a.mp4", "libx264", ["a.lrv", "a.3g2", "take 1.5"]),
        ("a.ts", "libx264", ["a.001"]),
        ("a.nut", "ffv1", ["a.recording"]),
    ],
)
def test_what_cameras_write_is_found_and_read(tmp_path, made, codec, names, caplog):
    data = write_video(tmp_path / made, FRAMES, codec, "yuvj420p" if codec == "mjpeg" else "yuv420p").read_bytes()
    (tmp_path / made).unlink()
    for name in names:
        (tmp_path / name).write_bytes(data)
    assert sorted(path.name for path in clips_under(tmp_path)) == sorted(names)
    assert [frame_number(read_frames(tmp_path / name, 1)[0]) for name in names] == [5] * len(names)
    assert not caplog.messages


def test_what_is_skipped_is_named_in_one_warning(tmp_path, caplog):
    write_video(tmp_path / "a.ts", FRAMES)
    (tmp_path / "list.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n")
    (tmp_path / "joined").write_text("ffconcat version 1.0\nfile a.ts\n")
    Image.fromarray(FRAMES[0]).save(tmp_path / "photo", "JPEG")
    for name in ("a.srt", "a.ts.json", "Thumbs.db", ".hidden", "notes.txt", "a.braw"):
        (tmp_path / name).write_text("text")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
    assert list(clips_under(tmp_path)) == [tmp_path / "a.ts"]
    [message] = caplog.messages
    named = set(message.rpartition(": ")[2].removesuffix(".").split(", "))
    assert named - {"pipe"} == {"list.m3u8", "joined", "photo", "notes.txt", "a.braw"}


def test_side_files_in_their_thousands_are_counted_and_not_opened(tmp_path, caplog, monkeypatch):
    for number in range(1000):
        for name in (f"{number}.mp4", f"{number}.json", f"{number}.pose"):
            (tmp_path / name).touch()
    (tmp_path / "odd.r3d").touch()
    opened = []
    monkeypatch.setattr(search, "holds_video", opened.append)
    assert len(list(clips_under(tmp_path))) == 1000
    assert len(opened) == 201
    assert caplog.messages == [f"Skipped in {tmp_path}, as no video that can be read: odd.r3d, 0.pose and 999 like it."]
