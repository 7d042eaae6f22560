"""The whole `extract-frames` command beside ffmpeg writing the same five frames as JPEGs, on all cores."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import av

from benchmarks.speed.timing import CPDE, as_class_folders, clips, frame_numbers, race, rate_row, run, scaled
from cpde_core.parallel import core_count

DECODERS = ("av", "decord")


def measure(options):
    paths = clips(options.videos, scaled(options, 200), 256)
    root = as_class_folders(paths, options.scratch / "videos")

    def to_jpegs(path):
        with av.open(str(path)) as container:
            numbers = frame_numbers(container.streams.video[0].frames)
        chosen = "+".join(f"eq(n,{number})" for number in numbers)
        # ffmpeg stops after the last of them.
        selection = ["-vf", f"select='{chosen}'", "-fps_mode", "passthrough", "-frames:v", len(numbers)]
        with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
            jpegs = ["-threads", 1, "-q:v", 2, f"{folder}/%d.jpg"]
            run("ffmpeg", "-nostdin", "-threads", 1, "-i", path, *selection, *jpegs)

    def baseline():
        with ThreadPoolExecutor(core_count()) as executor:
            list(executor.map(to_jpegs, paths))

    def ours(decoder):
        with tempfile.TemporaryDirectory(dir=options.scratch) as store:
            run(CPDE, "extract-frames", f"data.root={root}", f"store={store}", f"decoder={decoder}")

    theirs, *times = race(baseline, *(partial(ours, decoder) for decoder in DECODERS), rounds=1)
    for decoder, time in zip(DECODERS, times, strict=True):
        yield rate_row(
            f"extract-frames decoder={decoder}, {len(paths)} clips", "ffmpeg", "clips", len(paths), theirs, time
        )
