"""Time is what a player shows. Frame n spells n, and there are 10 a second unless a test gives their times."""

import bisect

import av
import numpy as np
import pytest
from PIL import Image

from cpde_video import VideoError, VideoRange, read_frames
from cpde_video.decoding import decode, packets, seeking
from cpde_video.decoding.grid import video_seconds
from tests.helpers import frame_number, numbered_frames, plain_decode, write_video
from tests.video.recordings import grid, grid_numbers, remux, sample, sampled_numbers, write_with_sound

FRAMES = numbered_frames(250)
HEVC = {"x265-params": "log-level=none:keyint=12:pools=none"}
KINDS = {
    "MP4": ("a.mp4", "libx264", {"g": "12"}),
    "Matroska": ("a.mkv", "libx264", {"g": "12"}),
    "TS": ("a.ts", "libx264", {"g": "12"}),
    "FLV": ("a.flv", "libx264", {"g": "12"}),
    "open GOP": ("a.ts", "libx264", {"x264-params": "open-gop=1:keyint=12:b-adapt=0"}),
    "intra refresh": ("a.mp4", "libx264", {"x264-params": "intra-refresh=1:keyint=12"}),
    "interlaced": ("a.ts", "libx264", {"g": "12", "flags": "+ildct+ilme"}),
    "HEVC": ("a.mp4", "libx265", HEVC),
    "VP9": ("a.webm", "libvpx-vp9", {"g": "12", "deadline": "realtime"}),
    "AVI": ("a.avi", "mpeg4", {"g": "12", "b": "300k"}),
    "old AVI": ("a.avi", "msmpeg4", {"g": "12", "b": "300k"}),
    "WMV": ("a.wmv", "wmv2", {"g": "12", "b": "300k"}),
    "MPEG-2": ("a.vob", "mpeg2video", {"g": "12", "bf": "2", "b": "300k"}),
    "raw H.264": ("a.h264", "libx264", {"g": "12"}),
    "raw HEVC": ("a.hevc", "libx265", HEVC),
}


@pytest.fixture(autouse=True)
def search_small_files_too(monkeypatch):
    monkeypatch.setattr(seeking, "_MIN_SEARCHED_BYTES", 0)
    monkeypatch.setattr(seeking, "_TAIL_BYTES", (2000,))


@pytest.mark.parametrize("kind", KINDS)
def test_ranges_and_grids_give_the_pixels_of_a_full_decode(tmp_path, kind, caplog):
    name, codec, options = KINDS[kind]
    path = write_video(tmp_path / name, FRAMES[:160], codec, **options)
    everything, random = plain_decode(path, 160), np.random.default_rng(len(kind))
    assert video_seconds(path) == pytest.approx(16)
    for _ in range(6):
        first, length, count = random.integers((0, 3, 1), (130, 30, 9)).tolist()
        span = VideoRange(path, max(0, first - 0.4) / 10, (first + length - 0.3) / 10)
        expected = everything[[first + int((i + 0.5) * length / count) for i in range(count)]]
        assert np.array_equal(sample(span, count).pixels, expected)
        assert np.array_equal(read_frames(span, count), expected)
    for step, first_step in ((0.25, 0), (0.04, 301), (1.7, 0), (3.3, 2)):
        frames = grid(path, step, first_step=first_step)
        assert [frame.step for frame in frames] == [n for n in range(first_step, 999) if (n + 0.5) * step < 16]
        for frame in frames:
            assert np.array_equal(frame.pixels, everything[int((frame.step + 0.5) * step * 10 + 1e-6)])
    assert grid_numbers(VideoRange(path, 10.2, 12), 0.5) == {20: 102, 21: 107, 22: 112, 23: 117}
    assert not caplog.messages


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("seed", range(3))
def test_variable_rates_are_sampled_by_time(tmp_path, suffix, seed):
    times = np.cumsum([0, *np.random.default_rng(seed).choice([1, 1, 1, 1, 2, 9], 76), 1, 1, 1]).tolist()
    path = write_video(tmp_path / f"a{suffix}", FRAMES[:80], times=times, g="15")

    def on_show(seconds):
        return bisect.bisect(times, 10 * seconds + 1e-6) - 1

    end = video_seconds(path)
    assert end == pytest.approx(times[-1] / 10 + 0.1)
    assert sampled_numbers(path, 7) == [on_show((i + 0.5) * end / 7) for i in range(7)]
    assert sampled_numbers(VideoRange(path, 6.33, 11.33), 5) == [on_show(6.83 + i) for i in range(5)]
    assert grid_numbers(path, 0.3) == {n: on_show(0.3 * n + 0.15) for n in range(999) if 0.3 * n + 0.151 < end}


def test_a_rate_with_a_few_dropped_frames_is_still_counted(tmp_path):
    path = write_video(tmp_path / "a.mp4", FRAMES[:40], times=[number * 6 // 5 for number in range(40)])
    assert sampled_numbers(path, 8) == list(range(2, 40, 5))


@pytest.mark.parametrize("suffix", [".mov", ".mkv", ".ts"])
def test_a_picture_that_starts_after_the_sound_is_late(tmp_path, suffix, caplog):
    path = write_with_sound(tmp_path / f"a{suffix}", FRAMES[:80], delay_frames=20, sound_seconds=12, g="10")
    assert grid_numbers(path, 0.5) == {n: 5 * n - 18 for n in range(4, 20)}
    assert sampled_numbers(VideoRange(path, 7.95, 8.95), 2) == [62, 67]
    assert sampled_numbers(path, 2) == [20, 60]
    assert video_seconds(path) == pytest.approx(10, abs=0.03)
    # Sound that goes on is no sign of a file cut short.
    assert not caplog.messages
    with pytest.raises(VideoError, match="starts later"):
        sample(VideoRange(path, 0, 1), 2)


@pytest.mark.parametrize(
    ("name", "codec"), [*((f"a.{end}", "libx264") for end in ("mp4", "mkv", "ts")), ("a.avi", "mpeg4")]
)
def test_a_held_frame_lasts_until_the_next(tmp_path, name, codec, caplog):
    path = write_video(tmp_path / name, FRAMES[:20], codec, times=[*range(10), *range(190, 200)], g="10")
    assert sampled_numbers(VideoRange(path, 5, 8), 3) == [9, 9, 9]
    assert [frame_number(frame) for frame in read_frames(VideoRange(path, 5, 8), 2)] == [9, 9]
    assert sampled_numbers(path, 4) == [9, 9, 9, 9]
    assert [frame_number(frame) for frame in read_frames(path, 4)] == [2, 7, 12, 17]
    assert grid_numbers(path, 1) == {0: 5, **dict.fromkeys(range(1, 19), 9), 19: 15}
    assert grid_numbers(path, 1, first_step=17) == {17: 9, 18: 9, 19: 15}
    assert not caplog.messages


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_the_last_frame_may_be_held_too(tmp_path, suffix, caplog):
    def hold(stored):
        stored[-1].duration *= 91
        return stored

    path = remux([write_video(tmp_path / "short.mp4", FRAMES[:10], bf="0")], tmp_path / f"a{suffix}", hold)
    assert video_seconds(path) == pytest.approx(10)
    assert sampled_numbers(path, 10) == [5, *[9] * 9]
    assert sampled_numbers(VideoRange(path, 7, 9), 1) == [9]
    assert grid_numbers(path, 2) == dict.fromkeys(range(5), 9)
    assert not caplog.messages


def joined(folder, first_start, second_start):
    """Two recordings of 8 s, end to end."""
    halves = [
        write_video(folder / f"{number}.ts", FRAMES[80 * number :][:80], times=range(start, start + 80), g="10")
        for number, start in enumerate((10 + 10 * first_start, 10 + 10 * second_start))
    ]
    (folder / "a.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    return folder / "a.ts"


@pytest.mark.parametrize("second_start", [12, 600])
def test_a_jump_forward_is_a_stretch_without_a_picture(tmp_path, second_start, caplog):
    path = joined(tmp_path, 0, second_start)
    assert grid_numbers(path, 1) == {n + (second_start - 8) * (n >= 8): 10 * n + 5 for n in range(16)}
    [message] = caplog.messages
    assert f"a.ts has no picture from 8.00 to {second_start}.00 s" in message
    assert sampled_numbers(path, 4) == [20, 60, 100, 140]
    assert sampled_numbers(VideoRange(path, second_start + 3, second_start + 4), 1) == [115]
    assert video_seconds(path) == pytest.approx(second_start + 8)
    with pytest.raises(VideoError, match="no frame there"):
        sample(VideoRange(path, 9, 11), 1)


@pytest.mark.parametrize("first_start", [0, 30, 5000])
def test_time_goes_on_after_the_clock_is_set_back_and_a_step_marks_the_place(tmp_path, first_start, caplog):
    path = joined(tmp_path, first_start, 0)
    expected = {n: 10 * n + 5 for n in range(16) if n != 8}
    assert grid_numbers(path, 1) == expected
    assert "clock reset at 8.00 s" in caplog.text
    for first_step in (7, 8, 9, 14):
        assert grid_numbers(path, 1, first_step=first_step) == {n: expected[n] for n in expected if n >= first_step}
    assert [sampled_numbers(VideoRange(path, start, start + 1), 1) for start in (6, 14)] == [[65], [145]]
    assert video_seconds(path) == pytest.approx(16)


def test_one_wild_timestamp_is_no_jump(tmp_path):
    path = write_video(tmp_path / "a.ts", FRAMES[:60], g="10", bf="0")
    data = bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        header = data.index(b"\0\0\1\xe0", list(container.demux())[33].pos)
    data[header + 10] ^= 0x10
    path.write_bytes(data)
    assert grid_numbers(path, 0.1) == {n: n for n in range(60)}


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264"])
def test_a_range_past_the_end_is_reported(tmp_path, name, caplog):
    path = write_video(tmp_path / name, FRAMES[:100], g="10", bf="0")
    for read in (lambda span: sample(span, 2), lambda span: read_frames(span, 2), lambda span: grid(span, 1)):
        read(VideoRange(path, 9, 10))
        assert not caplog.messages
        read(VideoRange(path, 9, 30))
        assert caplog.messages == [f"{path} ends at 10.00 s, so the range that runs past it to 30 s is cut short."]
        caplog.clear()
        with pytest.raises(VideoError, match=r"ends at 10\.00 s"):
            read(VideoRange(path, 40, 50))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_late_range_reads_and_decodes_little(tmp_path, name, monkeypatch):
    path = write_video(tmp_path / name, FRAMES, g="10", bf="0")
    placed, decoded = [], []
    place, decode_one = packets.Clock.place, decode.Decoding._decode
    monkeypatch.setattr(packets.Clock, "place", lambda *given: placed.append(1) or place(*given))
    monkeypatch.setattr(decode.Decoding, "_decode", lambda *given: decoded.append(given[1]) or decode_one(*given))
    assert sampled_numbers(VideoRange(path, 20, 24.4), 2) == [211, 233]
    assert len(placed) <= 60
    assert len(list(filter(None, decoded))) == 2 + 4


def test_a_grid_has_square_pixels_upright_and_shrunk(tmp_path):
    def wide_and_turned(_, stream):
        stream.codec_context.sample_aspect_ratio = 2
        stream.set_display_rotation(90)

    path = write_video(tmp_path / "a.mp4", FRAMES[:10], prepare=wide_and_turned)
    [small], [full] = grid(path, 1, longest_side=96), grid(path, 1)
    assert (small.pixels.shape, full.pixels.shape) == ((96, 32, 3), (192, 64, 3))
    assert frame_number(np.rot90(small.pixels, -1)) == 5


def test_raw_jpegs_take_a_frame_rate(tmp_path, caplog):
    path = write_video(tmp_path / "a.mjpeg", FRAMES[:50], "mjpeg", "yuvj420p")
    assert grid_numbers(path, 1) == {0: 12, 1: 37}
    assert grid_numbers(path, 2, frame_rate=12.5) == {0: 12, 1: 37}
    assert caplog.messages == [f"{path} states no frame rate, so its times assume 25 a second."]


def test_a_folder_of_frames_has_a_clock_too(tmp_path, caplog):
    for number, frame in enumerate(FRAMES[:50]):
        Image.fromarray(frame).save(tmp_path / f"{number}.png")
    assert grid_numbers(tmp_path, 1, frame_rate=10, first_step=2, longest_side=48) == {2: 25, 3: 35, 4: 45}
    assert sampled_numbers(tmp_path, 2) == [12, 37] and not caplog.messages
    assert video_seconds(tmp_path) == 2 and "assume 25 a second" in caplog.text
    assert sampled_numbers(VideoRange(tmp_path, 1, 3), 1) == [37] and "ends at 2.00 s" in caplog.text
    (tmp_path / "12.png").write_bytes(b"junk")
    assert grid_numbers(tmp_path, 1) == {1: 37} and "damaged from 0.48 to 0.52 s" in caplog.text
    assert sampled_numbers(tmp_path, 2) == [13, 37] and "12.png is not a readable image" in caplog.text
