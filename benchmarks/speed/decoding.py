"""`read_frames(decoder="av")` beside decord and torchcodec, with the same pixels."""

from functools import partial

import decord
import numpy as np
from torchcodec.decoders import VideoDecoder

from benchmarks.speed.timing import clips, frame_numbers, race, rate_row, scaled
from cpde_video import read_frames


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


def measure(options):
    sets = {"256 pixels": clips(options.videos, scaled(options, 40), 256), "720p": clips(options.large, 10, 720)}
    for name, paths in sets.items():
        assert all(np.array_equal(with_cpde(path, 1), with_decord(path, 1)) for path in paths)
        for threads, title in ((1, "one thread"), (0, "all cores")):
            readers = (with_decord, with_torchcodec, with_cpde)
            *peers, ours = race(*(partial(read_all, reader, paths, threads) for reader in readers))
            best, peer = min(zip(peers, ("decord", "torchcodec"), strict=True))
            yield rate_row(f"5 frames, {name}, {title}", peer, "clips", len(paths), best, ours)
