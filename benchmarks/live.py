"""Measure streams on `room`: their segments against a scan's, their CPU time, and their memory.

python -m benchmarks.live ROOM [--side held-out|test] [--only accuracy speed memory]

`held-out` leaves out one teaching video at a time, and is for choosing settings. `test` reads test.csv.
It runs on Linux, as it reads /proc.
"""

import argparse
import itertools
import re
import resource
import tempfile
import time
from pathlib import Path

import av

from cpde_core.reports.tables import text_table
from cpde_video import ActionRecognizer, ActionStream, Segment, Timeline
from cpde_video.annotations.read import read_annotations
from cpde_video.footage.marked import MarkedFootage
from cpde_video.footage.model import FootageModel
from cpde_video.footage.scanner import Scanner
from cpde_video.footage.settings import SCAN_THRESHOLD
from cpde_video.live.feed import Feed
from cpde_video.live.watching import watch
from cpde_video.reporting.scoring.footage import score_footage

RATE, SPEED_SECONDS = 30, 20
SIZES = (640, 480), (1920, 1080)


def accuracy(recognizer, teaching, options):
    """The stream goes the whole way of `cpde watch`, from the file's bytes."""
    if options.side == "test":
        truth = read_annotations(options.room / "test.csv", fully_annotated=True).videos
        scanners = [recognizer.scanner()] * len(truth)
    else:
        truth = teaching.videos
        marked = [MarkedFootage(recognizer.index(video.path).takes, video.marks, True) for video in truth]
        scanners = [Scanner(FootageModel.fit([each for each in marked if each is not left])) for left in marked]
    scans, streams = [], []
    for video, scanner in zip(truth, scanners, strict=True):
        scans.append(scanner.score(recognizer.index(video.path)).timeline())
        stream = ActionStream(recognizer.model, scanner, SCAN_THRESHOLD, options.lag)
        with Feed(video.path) as feed:
            ends = [event for event in watch(stream, feed) if event.kind == "end"]
        segments = [Segment(each.start_seconds, each.end_seconds, each.label, each.score) for each in ends]
        streams.append(Timeline(scans[-1].seconds, sorted(segments, key=lambda each: each.start_seconds), video.path))
    yield "", "labelled time right", "F1 at 10%", "25%", "50%"
    for name, timelines in (("scan", scans), (f"stream, {stream.lag_seconds:g} s of lag", streams)):
        scores = score_footage(truth, timelines, recognizer.classes)
        yield name, *(f"{share:.1%}" for share in (scores.labelled_time_right, *scores.segment_f1.values()))


def speed(recognizer, teaching, _):
    """Decoding and its process's start are counted. 2 cores keep up while the figure is under 2."""
    yield f"{RATE} frames a second", "size", "CPU seconds a second of video"
    frames = _frames(teaching.videos[0].path, SPEED_SECONDS, RATE)
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            _write(file := Path(folder, "camera.ts"), frames, size)
            stream, began = recognizer.stream(), _cpu_seconds()
            with Feed(file) as feed:
                list(watch(stream, feed))
            yield "watch, H.264", "{}×{}".format(*size), f"{(_cpu_seconds() - began) / SPEED_SECONDS:.2f}"
        spent = 0
        for number, frame in enumerate(frames):
            pixels, began = frame.reformat(*size, "rgb24").to_ndarray(), time.process_time()
            stream.push(pixels, number / RATE)
            spent += time.process_time() - began
        yield "push, arrays", "{}×{}".format(*size), f"{spent / SPEED_SECONDS:.2f}"


def memory(recognizer, teaching, options):
    """Half a minute of the room, over and over in one unbroken stream."""
    yield "minutes of video", "events", "resident memory"
    pictures = [frame.to_ndarray(format="rgb24") for frame in _frames(teaching.videos[0].path, 30, 4)]
    stream, events, total = recognizer.stream(), 0, round(options.minutes * 60 * 4)
    for number, picture in zip(range(1, total + 1), itertools.cycle(pictures)):
        events += len(stream.push(picture, number / 4))
        if number % (total // 5) == 0:
            kilobytes = int(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1])
            yield f"{number / 240:g}", events, f"{kilobytes / 1024:.0f} MB"


def _frames(path, seconds, rate):
    """Its first `seconds`, with frames repeated or left out to give the `rate`."""
    with av.open(path) as container:
        frames = list(itertools.takewhile(lambda frame: frame.time < seconds, container.decode(video=0)))
    return [frames[number * len(frames) // (seconds * rate)] for number in range(seconds * rate)]


def _write(path, frames, size):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "superfast", "g": str(2 * RATE)})
        stream.codec_context.width, stream.codec_context.height = size
        for number, frame in enumerate(frames):
            scaled = av.VideoFrame.from_ndarray(frame.reformat(*size, "yuv420p").to_ndarray(), "yuv420p")
            scaled.pts = number
            container.mux(stream.encode(scaled))
        container.mux(stream.encode())


def _cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


GROUPS = {group.__name__: group for group in (accuracy, speed, memory)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("room", type=Path, help="a folder with teach.csv and test.csv")
    parser.add_argument("--side", default="held-out", choices=["held-out", "test"])
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--recognizer", type=Path, help="one that was taught teach.csv (default: teach one)")
    parser.add_argument("--lag", type=float, help="in seconds (default: the stream's own)")
    parser.add_argument("--minutes", type=float, default=30, help="of video, over which memory is measured")
    options = parser.parse_args()
    teaching = read_annotations(options.room / "teach.csv", fully_annotated=True)
    file = options.recognizer
    recognizer = ActionRecognizer.load(file) if file else ActionRecognizer.from_examples(teaching)
    for group in options.only:
        header, *rows = GROUPS[group](recognizer, teaching, options)
        print(f"{group}: {recognizer.model.name}, {options.side}\n{text_table(header, rows)}\n", flush=True)


if __name__ == "__main__":
    main()
