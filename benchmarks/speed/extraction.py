"""The whole `extract-frames` command beside ffmpeg writing every frame as a JPEG, on all cores."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

from benchmarks.speed.timing import CPDE, as_class_folders, clips, race, rate_row, run
from cpde_core.parallel import core_count


def measure(options):
    paths = clips(options.videos, 100, 256)
    root = as_class_folders(paths, options.scratch / "videos")

    def to_jpegs(path):
        with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
            run("ffmpeg", "-nostdin", "-threads", 1, "-i", path, "-threads", 1, "-q:v", 2, f"{folder}/%08d.jpg")

    def baseline():
        with ThreadPoolExecutor(core_count()) as executor:
            list(executor.map(to_jpegs, paths))

    def ours():
        with tempfile.TemporaryDirectory(dir=options.scratch) as store:
            run(CPDE, "extract-frames", f"data.root={root}", f"store={store}", "decoder=av")

    yield rate_row("extract-frames decoder=av", "ffmpeg", "clips", len(paths), *race(baseline, ours, rounds=1))
