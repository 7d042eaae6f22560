"""Time and peak memory at the usual size and at ten times that. Needs ffmpeg, and Linux or macOS."""

import itertools
import os
import subprocess
import sys
import time

from benchmarks.speed.timing import CPDE, as_class_folders, clips, run

# A tiny backbone leaves on show what the rest of the pipeline costs.
MODEL = "test_resnet.r160_in1k"
_EPISODES = """
import sys, torch, cpde_core
way = int(sys.argv[1])
cpde_core.evaluate_episodes(torch.randn(60 * way, 512), torch.arange(60 * way) % way, way, 5, 15, 600, top_k=5)
"""


def cost(*words):
    """The seconds and memory of the command's largest process."""
    # A child starts with its parent's peak memory, so a small process stands between.
    relay = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=2); "
    relay += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", relay, *map(str, words)], check=True, capture_output=True)
    megabytes = int(done.stdout) / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{time.perf_counter() - start:.1f} s, {megabytes:,.0f} MB"


def pattern(path, size, seconds, rate):
    run("ffmpeg", "-f", "lavfi", "-i", f"testsrc2=s={size}:r={rate}:d={seconds}", "-preset", "ultrafast", path)
    return path


def listed_clips(folder, count, clip):
    """One listed clip in 50 is there; decoding them all would only repeat the extraction row."""
    names = [f"class{number % 100}/{number:011}" for number in range(count)]
    for name in itertools.islice(names, count // 50):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        os.link(clip, folder / f"{name}.mp4")
    (folder / "train.list").write_text("\n".join(names))
    return cost(CPDE, "extract-frames", f"data.root={folder}", f"data.splits={folder}", f"store={folder / 'store'}")


def measure(options):
    scratch = options.scratch
    tiny = pattern(scratch / "tiny.mp4", "64x64", 1, 10)
    usual, large = (listed_clips(scratch / f"listed{count}", count, tiny) for count in (10_000, 100_000))
    yield "extract-frames, 10,000 → 100,000 listed clips", usual, large, ""
    usual, large = (cost(sys.executable, "-c", _EPISODES, way) for way in (10, 100))
    yield "600 5-shot episodes, 10 → 100 ways", usual, large, ""
    read = sys.executable, "-c", "import sys, cpde_video; cpde_video.read_frames(sys.argv[1])"
    usual, large = (cost(*read, pattern(scratch / f"{size}.mp4", size, 4, 30)) for size in ("1280x720", "3840x2160"))
    yield "read_frames, 720p → 4K", usual, large, ""
    recognizer = scratch / "actions.cpde"
    run(
        CPDE,
        "learn",
        as_class_folders(clips(options.videos, 9, 256), scratch / "examples"),
        "-o",
        recognizer,
        "--model",
        MODEL,
    )
    usual, large = (
        cost(CPDE, "scan", recognizer, pattern(scratch / f"{seconds}.mp4", "320x240", seconds, 5))
        for seconds in (360, 3600)
    )
    yield "scan, 6 minutes → an hour", usual, large, ""
