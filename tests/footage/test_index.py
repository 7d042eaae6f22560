import os
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from cpde_core.io.cache import Cache, cache_entries, trim_cache
from cpde_video import VideoError, VideoRange
from cpde_video.features.factory import load_model
from cpde_video.features.region import Region
from cpde_video.footage.index import cached_index, index_video
from tests.footage.scenes import RATE, room_frames, write_room
from tests.helpers import cpde, write_video


@pytest.fixture(scope="module")
def model(backbone):
    return load_model(backbone)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_room(tmp_path_factory.mktemp("index") / "room.mp4", 70, [(30, 34, "jump")])


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CPDE_CACHE", str(tmp_path / "cache"))


def test_a_cancelled_index_is_readable_and_goes_on_to_the_same_end(tmp_path, model, video, embedded_blocks):
    def cancel(index):
        raise KeyboardInterrupt

    assert cached_index(model, video).takes == ()
    with pytest.raises(KeyboardInterrupt):
        index_video(model, video, cancel)
    part = cached_index(model, video)
    assert (part.is_complete, part.indexed_seconds, part.seconds) == (False, 32, 70)
    embedded_blocks.clear()
    [resumed] = index_video(model, video).takes
    [again] = index_video(model, video).takes
    assert len(embedded_blocks) == (70 - 32) / 2 and len(again) == 4 * 70
    [unbroken] = index_video(model, shutil.copy(video, tmp_path)).takes
    assert torch.equal(resumed.pooled[:], unbroken.pooled[:])
    assert torch.equal(part.takes[0].pooled[100:], unbroken.pooled[:][100:128])


def test_a_changed_file_is_indexed_again(tmp_path, model):
    for seconds in (2, 3):
        assert len(index_video(model, write_room(tmp_path / "a.mp4", seconds, [])).takes[0]) == 4 * seconds


def test_a_still_picture_goes_through_the_backbone_once_a_page(tmp_path, model, embedded_blocks):
    frames = room_frames(4, [])
    frames = np.concatenate([frames, frames[[-1] * 20 * RATE], frames])
    [take] = index_video(model, write_video(tmp_path / "a.mp4", frames, rate=RATE, qp="0")).takes
    assert len(embedded_blocks) == 5 and len(take) == 4 * 28
    assert torch.equal(take.pooled[16:24], take.pooled[88:96])


def test_a_jump_of_the_clock_parts_the_takes_and_is_named_again_from_the_cache(tmp_path, caplog, model):
    times = [*range(3 * RATE), *range(600 * RATE, 603 * RATE)]
    path = write_video(tmp_path / "a.ts", room_frames(6, []), rate=RATE, times=times, g="8", bf="0")
    for _ in range(2):
        caplog.clear()
        index = index_video(model, path)
        assert [len(take) for take in index.takes] == [12, 12] and index.takes[1].first_step > 12
        assert index.warnings and caplog.messages == list(index.warnings)


def test_folders_of_frames_ranges_and_single_frames_are_indexed(tmp_path, model, video):
    (tmp_path / "frames").mkdir()
    for number, frame in enumerate(room_frames(50 / RATE, [])):
        Image.fromarray(frame).save(tmp_path / "frames" / f"{number}.png")
    single = write_video(tmp_path / "single.mp4", room_frames(1, [])[:1], rate=30)
    sources = tmp_path / "frames", VideoRange(video, 31, 34), VideoRange(video, 5.01, 5.1), single
    steps = [index_video(model, source).takes[0].steps for source in sources]
    assert steps == [slice(0, 8), slice(124, 136), slice(20, 21), slice(0, 1)]


def test_a_small_subject_is_cropped_before_the_frame_is_shrunk(tmp_path, model, embedded_blocks):
    frames = np.full((16, 720, 1280, 3), 60, np.uint8)
    for number, frame in enumerate(frames):
        frame[500:560, 100 + 4 * number : 160 + 4 * number] = 250
    index_video(model, write_video(tmp_path / "a.mp4", frames, rate=RATE, preset="ultrafast"))
    assert (embedded_blocks[0] > 200).float().mean() == pytest.approx((60 / 224) ** 2, rel=0.2)


def test_a_region_that_misses_the_video_makes_it_a_bad_file(backbone, video):
    with pytest.raises(VideoError, match="next to nothing"):
        index_video(load_model(backbone, region=Region.of("100,100,50,50")), video)


def test_an_unusable_cache_only_costs_time(tmp_path, monkeypatch, model, video):
    (tmp_path / "taken").touch()
    monkeypatch.setenv("CPDE_CACHE", str(tmp_path / "taken/cache"))
    assert index_video(model, VideoRange(video, 30, 34)).takes[0].pooled[:].abs().sum(1).all()


def test_the_cache_drops_what_was_used_longest_ago_but_nothing_in_use(capsys, monkeypatch):
    for age, name in enumerate("abcd", 1):
        Cache(name).update({"key": bytes(1_000_000)})
        os.utime(Cache(name).path, (age, age))
    in_use = Cache("a")
    os.utime(in_use.path, (1, 1))
    Cache("b").get("key")
    monkeypatch.setenv("CPDE_CACHE_GB", "0.0025")
    trim_cache()
    assert [path.name[0] for path in cache_entries()] == ["a", "b"]
    assert cpde("cache") == 0 and "limit of 0.0025 GB" in capsys.readouterr().out
    assert cpde("cache", "clear") == 0 and cache_entries() == []
