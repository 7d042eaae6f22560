"""What the timings share."""

import random
import subprocess
import sys
import time
from pathlib import Path

import av
import torch

CPDE = Path(sys.executable).with_name("cpde")


def seconds(work):
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def race(*contenders, rounds=3):
    """The best time of each. They take turns, so that a busy moment does not favour one."""
    times = [[seconds(work) for work in contenders] for _ in range(rounds)]
    return [min(each) for each in zip(*times, strict=True)]


def rate_row(work, baseline, unit, count, baseline_seconds, our_seconds):
    theirs, ours = (f"{count / time:,.1f} {unit}/s" for time in (baseline_seconds, our_seconds))
    return work, f"{baseline}: {theirs}", ours, f"{baseline_seconds / our_seconds:.2f}×"


def run(*words):
    subprocess.run(list(map(str, words)), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def clips(folder, count, short_side=None):
    """A seeded sample of the MP4 files under a folder."""
    paths = sorted(folder.rglob("*.mp4"))
    random.Random(1).shuffle(paths)
    chosen = []
    for path in paths:
        with av.open(str(path)) as container:
            stream = container.streams.video[0]
            if short_side in (None, min(stream.codec_context.width, stream.codec_context.height)):
                chosen.append(path)
        if len(chosen) == count:
            break
    return chosen


def as_class_folders(paths, folder, classes=3):
    """Deal links to the clips into class folders."""
    for number, path in enumerate(paths):
        link = folder / f"class{number % classes}" / f"{number}.mp4"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path.resolve())
    return folder


def scaled(options, usual):
    return max(2, round(options.share * usual))


def looped(source, target, seconds):
    run("ffmpeg", "-nostdin", "-stream_loop", -1, "-i", source, "-t", seconds, "-an", "-c", "copy", target)
    return target


def frame_numbers(total, count=5):
    return [int((i + 0.5) * total / count) for i in range(count)]


def matrix_product_rate(device, dtype):
    """Floating-point operations a second that this hardware reaches at best."""
    side = 8192 if device.type == "cuda" else 2048
    matrix = torch.randn(side, side, device=device, dtype=dtype)
    return 2 * side**3 / race(lambda: matrix @ matrix, rounds=5)[0]
