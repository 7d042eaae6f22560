"""Footage is not thrown away, and what is lost is named."""

import itertools
import re

import numpy as np
import pytest

from cpde_video import VideoError, VideoRange, read_frames
from cpde_video.decoding.grid import video_seconds
from cpde_video.decoding.read import sample_frames
from cpde_video.decoding.sampling import Sampling
from tests.helpers import frame_number, numbered_frames, write_video
from tests.video.recordings import grid, grid_numbers, replace_bytes, sample, sampled_numbers, stored_packets

FRAMES = numbered_frames(200)
NO_CUTS = {"sc_threshold": "0"}
KINDS = {
    "a.mp4": ("libx264", {"movflags": "faststart", **NO_CUTS}),
    "hevc.mp4": ("libx265", {"x265-params": "log-level=none:pools=none", "movflags": "faststart"}),
    "a.mkv": ("libx264", NO_CUTS),
    "a.ts": ("libx264", NO_CUTS),
    "a.avi": ("mpeg4", {"b": "300k", "sc_threshold": "1000000000"}),
    "h264.avi": ("libx264", {"bf": "0", **NO_CUTS}),
}


def recording(folder, name):
    codec, options = KINDS[name]
    return write_video(folder / name, FRAMES, codec, g="10", **options)


def named_stretches(caplog, path):
    assert all(message.startswith(str(path)) for message in caplog.messages)
    return [tuple(map(float, times)) for times in re.findall(r"from ([\d.]+) to ([\d.]+) s", caplog.text)]


@pytest.mark.parametrize(
    ("name", "number"),
    [*itertools.product(["a.mp4", "hevc.mp4", "a.mkv"], [0, 50, 53]), ("h264.avi", 50), ("h264.avi", 53)],
)
def test_one_bad_frame_costs_little_and_is_named(tmp_path, name, number, caplog):
    path = recording(tmp_path, name)
    packet = stored_packets(path)[number]
    replace_bytes(path, path.read_bytes().index(bytes(packet), packet.pos), bytes(packet.size))
    time = number / 10 if name.endswith(".avi") else float(packet.pts * packet.time_base)
    found = grid_numbers(path, 0.25)
    assert all(found[step] == int(2.5 * step + 1.25) for step in range(80) if not time - 1 < step / 4 < time + 2)
    [(start, end)] = named_stretches(caplog, path)
    assert time - 0.5 <= start <= time + 0.01 < end <= time + 1.5
    for read in (lambda: sample(path, 1).pixels, lambda: read_frames(path, 1)):
        caplog.clear()
        assert frame_number(read()[0]) in range(99, 111) and len(named_stretches(caplog, path)) == 1
    caplog.clear()
    assert sampled_numbers(VideoRange(path, 12, 13), 1) == [125] and not caplog.messages


@pytest.mark.parametrize("name", KINDS)
def test_a_long_damaged_stretch_is_absent_and_later_times_hold(tmp_path, name, caplog):
    path = recording(tmp_path, name)
    stored = stored_packets(path)
    replace_bytes(path, stored[63].pos, bytes(stored[107].pos - stored[63].pos))
    found = grid_numbers(path, 0.5)
    assert all(found[step] == 5 * step + 2 for step in (*range(11), *range(32, 40)))
    assert not found.keys() & range(15, 20)
    [(start, end)] = named_stretches(caplog, path)
    assert 5.5 <= start <= 7 and 10.5 <= end <= 16
    assert sampled_numbers(VideoRange(path, 17, 18), 1) == [175]
    with pytest.raises(VideoError, match="no frame there"):
        sample(VideoRange(path, 8, 9), 1)


def test_a_raw_stream_goes_on_past_damage(tmp_path, caplog):
    path = write_video(tmp_path / "a.h264", FRAMES, g="10")
    packet = stored_packets(path)[50]
    replace_bytes(path, packet.pos + packet.size // 2, bytes(packet.size // 2))
    found = grid_numbers(path, 1)
    assert [found[step] for step in (0, 4, 7, 19)] == pytest.approx([5, 45, 75, 195], abs=1)
    [(start, end)] = named_stretches(caplog, path)
    assert 4.8 <= start < end <= 6


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_file_that_ends_before_its_header_says_is_reported(tmp_path, name, caplog):
    path = recording(tmp_path, name)
    path.write_bytes(path.read_bytes()[: stored_packets(path)[100].pos - (8 if name == "a.avi" else 0)])
    assert video_seconds(path) == pytest.approx(10)
    for read in (lambda: sample(path, 2), lambda: read_frames(path), lambda: grid(path, 1)):
        caplog.clear()
        read()
        assert caplog.messages == [f"{path} is cut short or damaged: it ends at 10.00 s, and its header says 20.00 s."]


def test_extraction_is_strict(tmp_path):
    path = recording(tmp_path, "a.mp4")
    replace_bytes(path, stored_packets(path)[53].pos, b"\xff" * 8)
    with pytest.raises(VideoError, match=r"damaged after 5\.\d s"):
        sample_frames(path, Sampling(5, is_strict=True))


def test_many_faults_are_counted_rather_than_listed(tmp_path, caplog):
    path = write_video(tmp_path / "a.mp4", FRAMES, rate=1, g="2")
    for packet in stored_packets(path)[1::8]:
        replace_bytes(path, packet.pos, bytes(packet.size))
    grid(path, 1)
    assert len(caplog.messages) == 21 and caplog.messages[-1].endswith("has 5 more such faults.")


@pytest.mark.parametrize("name", KINDS)
def test_random_damage_gives_frames_in_order(tmp_path, name):
    path, random = recording(tmp_path, name), np.random.default_rng(0)
    whole, stored = path.read_bytes(), stored_packets(path)
    for _ in range(5):
        path.write_bytes(whole)
        for _ in range(3):
            replace_bytes(path, random.integers(stored[30].pos, stored[120].pos), random.bytes(300))
        steps = [frame.step for frame in grid(path, 0.5)]
        assert steps == sorted(set(steps)) and {0, 1, 38} <= set(steps) and steps[-1] <= 40
        assert len(sample(path, 5).pixels) == 5
