"""A range near the end of a long MKV or TS file, beside the same in MP4."""

from functools import partial

from benchmarks.speed.timing import clips, looped, race, rate_row, scaled
from cpde_video import VideoRange
from cpde_video.decoding.pool import Decoders


def measure(options):
    [clip], length = clips(options.videos, 1, 256), 60 * scaled(options, 60)
    paths = [looped(clip, options.scratch / f"long.{suffix}", length) for suffix in ("mp4", "mkv", "ts")]
    spans = [VideoRange(path, length - 10, length - 7) for path in paths]
    with Decoders() as decoders:
        in_mp4, *others = race(*(partial(decoders.sample, span, 8) for span in spans), rounds=10)
    for name, seconds in zip(("MKV", "TS"), others, strict=True):
        work = f"a range near the end of {length / 60:g} minutes of {name}"
        yield rate_row(work, "the same in MP4", "ranges", 1, in_mp4, seconds)
