"""`read_frames(decoder="av")` beside decord and torchcodec, with the same pixels; late ranges; and a scan's grid."""

from functools import partial

import decord
import numpy as np
from torchcodec.decoders import VideoDecoder

from benchmarks.speed.timing import clips, frame_numbers, race, rate_row, run
from cpde_video import VideoRange, read_frames
from cpde_video.decoding.pool import Decoders

LONG_SECONDS = 3600
GRID_SECONDS = 600


def with_decord(path, threads):
    reader = decord.VideoReader(str(path), num_threads=threads)
    return reader.get_batch(frame_numbers(len(reader))).asnumpy()


def with_torchcodec(path, threads):
    decoder = VideoDecoder(path, dimension_order="NHWC", num_ffmpeg_threads=threads)
    return decoder.get_frames_at(frame_numbers(len(decoder))).data.numpy()


def with_cpde(path, threads):
    return read_frames(path, decoder="av", threads=threads)


def read_all(reader, paths, threads):
    for path in paths:
        reader(path, threads)


def looped(source, target, seconds):
    run("ffmpeg", "-nostdin", "-stream_loop", -1, "-i", source, "-t", seconds, "-an", "-c", "copy", target)
    return target


def late_ranges(options, decoders):
    [clip] = clips(options.videos, 1, 256)
    paths = [looped(clip, options.scratch / f"long.{suffix}", LONG_SECONDS) for suffix in ("mp4", "mkv", "ts")]
    spans = [VideoRange(path, LONG_SECONDS - 10, LONG_SECONDS - 7) for path in paths]
    in_mp4, *others = race(*(partial(decoders.sample, span, 8) for span in spans), rounds=10)
    for name, seconds in zip(("MKV", "TS"), others, strict=True):
        work = f"A range near the end of {LONG_SECONDS / 60:g} minutes of {name}"
        yield rate_row(work, "the same in MP4", "ranges", 1, in_mp4, seconds)


def grids(options, decoders):
    """Many cameras write no B-frames, and then hardly a frame can be passed over."""
    [clip] = clips(options.large, 1, 720)
    for b_frames, title in ((3, "with B-frames"), (0, "without")):
        short = options.scratch / f"short{b_frames}.mp4"
        encoding = ["-vf", "scale=1920:1080,fps=30", "-preset", "veryfast", "-g", 60, "-bf", b_frames]
        run("ffmpeg", "-nostdin", "-i", clip, "-t", min(10, GRID_SECONDS), *encoding, short)
        path = looped(short, options.scratch / f"grid{b_frames}.mp4", GRID_SECONDS)
        theirs = partial(run, "ffmpeg", "-nostdin", "-i", path, "-f", "null", "-")
        times = race(theirs, partial(read_grid, decoders, path), rounds=1)
        yield rate_row(
            f"4 frames a second of 1080p, {title}", "ffmpeg, decoding only", "s of video", GRID_SECONDS, *times
        )


def read_grid(decoders, path):
    for _ in decoders.grid(path, 0.25, 512):
        pass


def measure(options):
    yield from whole_clips(options)
    with Decoders() as decoders:
        yield from late_ranges(options, decoders)
        yield from grids(options, decoders)


def whole_clips(options):
    sets = {"256 pixels": clips(options.videos, 40, 256), "720p": clips(options.large, 10, 720)}
    for name, paths in sets.items():
        assert all(np.array_equal(with_cpde(path, 1), with_decord(path, 1)) for path in paths)
        for threads, title in ((1, "one thread"), (0, "all cores")):
            readers = (with_decord, with_torchcodec, with_cpde)
            *peers, ours = race(*(partial(read_all, reader, paths, threads) for reader in readers))
            best, peer = min(zip(peers, ("decord", "torchcodec"), strict=True))
            yield rate_row(f"5 frames, {name}, {title}", peer, "clips", len(paths), best, ours)
