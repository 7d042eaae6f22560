"""Measure learning from footage on `room`, and the cost of long footage.

python -m benchmarks.footage ROOM [--side held-out|test] [--only accuracy search cost]

`held-out` leaves out one teaching video at a time, and is for choosing settings. `test` reads test.csv.
"""

import argparse
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch

from cpde_core.reports.tables import text_table
from cpde_video import ActionRecognizer
from cpde_video.annotations.read import read_annotations
from cpde_video.footage.marked import MarkedFootage
from cpde_video.footage.model import FootageModel
from cpde_video.footage.pages import IndexState, Pages
from cpde_video.footage.scanner import Scanner
from cpde_video.footage.takes import STEPS_PER_SECOND
from cpde_video.reporting.scoring.spans import match

SOUGHT, MARKED, DRAWS, LEAST_OVERLAP = "fall", 3, 20, 0.25
SHIFT_SECONDS = 0.05


def shifted(annotations, seconds):
    def moved(mark):
        return replace(mark, start_seconds=max(0, mark.start_seconds + seconds), end_seconds=mark.end_seconds + seconds)

    videos = (replace(video, marks=tuple(map(moved, video.marks))) for video in annotations.videos)
    return replace(annotations, videos=tuple(videos))


def accuracy(recognizer, teaching, testing):
    yield "marks moved by", "labelled time right", "F1 at 10%", "25%", "50%", f"{SOUGHT}s found", "false"
    for seconds in (0, SHIFT_SECONDS, -SHIFT_SECONDS):
        taught = recognizer
        if seconds:
            taught = ActionRecognizer.from_examples(shifted(teaching, seconds), recognizer.model.name)
        scores = taught.test(testing).footage if testing else taught.held_out_footage()
        shares = (f"{share:.1%}" for share in (scores.labelled_time_right, *scores.segment_f1.values()))
        sought = scores.classes[SOUGHT].segments
        yield f"{seconds:+g} s", *shares, f"{sought.right} of {sought.true}", sought.found - sought.right


def search(recognizer, teaching, testing):
    """Three are marked and nothing else. How many of the others are among twice as many candidates?"""
    annotations = replace(teaching, videos=teaching.videos + (testing.videos if testing else ()))
    indexes = [recognizer.index(video.path) for video in annotations.videos]
    yield "marks moved by", f"other {SOUGHT}s", "candidates", f"found, mean of {DRAWS} draws", "median", "least"
    for seconds in (0, SHIFT_SECONDS):
        videos = shifted(annotations, seconds).videos
        events = [(number, mark) for number, video in enumerate(videos) for mark in video.marks if mark.label == SOUGHT]
        counts = [_found(indexes, events, random.Random(seed).sample(events, MARKED)) for seed in range(DRAWS)]
        others = len(events) - MARKED
        yield f"{seconds:+g} s", others, 2 * others, statistics.fmean(counts), statistics.median(counts), min(counts)


def _found(indexes, events, marked):
    marks = [tuple(mark for owner, mark in marked if owner == number) for number in range(len(indexes))]
    scanner = Scanner(
        FootageModel.fit([MarkedFootage(each.takes, own) for each, own in zip(indexes, marks, strict=True)])
    )
    candidates = [
        (number, segment)
        for number, index in enumerate(indexes)
        for segment in scanner.score(index).candidates(SOUGHT, marks[number])
    ]
    others = [event for event in events if event not in marked]
    best = sorted(candidates, key=lambda pair: -pair[1].score)[: 2 * len(others)]

    def spans(pairs, number):
        return sorted((each.start_seconds, each.end_seconds) for owner, each in pairs if owner == number)

    return sum(len(match(spans(others, number), spans(best, number), LEAST_OVERLAP)) for number in range(len(indexes)))


def cost(recognizer, teaching, _):
    """On a teaching video's features, repeated for hours in the cache, as a first scan would have left them."""
    yield "footage", "work", "wall seconds", "CPU seconds", "peak memory"
    video = teaching.videos[0]
    index = recognizer.index(video.path)
    from_clips = ActionRecognizer(
        recognizer.model, replace(recognizer.knowledge, examples=recognizer.examples[:25], footage_model=None)
    )
    with tempfile.TemporaryDirectory() as folder:
        recognizer.save(file := Path(folder, "room.cpde"))
        for hours in (1, 10):
            (path := Path(folder, f"{hours}.mp4")).touch()
            pages = repeat_index(recognizer.model, index, path, hours * 3600)
            marks = _repeated_marks(video.marks, len(index.takes[0]) / STEPS_PER_SECOND, hours)
            footage = [MarkedFootage(recognizer.index(path).takes, marks, True)]
            yield f"{hours} h", f"fit to {len(marks)} marks", *_timed(FootageModel.fit, footage), ""
            yield f"{hours} h", "scan again, taught by marks", *_timed(recognizer.scan, path), ""
            yield f"{hours} h", "scan again, taught by 25 clips", *_timed(from_clips.scan, path), ""
            yield f"{hours} h", "`cpde scan` again, with start-up", *_command("scan", file, path, "--json")
            pages.discard()


def repeat_index(model, index, path, seconds):
    [take], pages = index.takes, Pages(model, path)
    rows, steps = torch.cat([take.pooled[:], take.others[:], take.signs[:]], 1), seconds * STEPS_PER_SECOND
    state = IndexState(seconds=seconds, runs=((0, steps),), is_complete=True)
    for number, first in enumerate(range(0, steps, pages.steps)):
        pages.write(number, rows[torch.arange(first, first + pages.steps) % len(rows)], state)
    return pages


def _repeated_marks(marks, period, hours):
    starts = (number * period for number in range(int(hours * 3600 / period)))
    return tuple(
        replace(mark, start_seconds=mark.start_seconds + start, end_seconds=mark.end_seconds + start)
        for start in starts
        for mark in marks
    )


def _timed(function, argument):
    wall, cpu = time.perf_counter(), time.process_time()
    function(argument)
    return f"{time.perf_counter() - wall:.2f}", f"{time.process_time() - cpu:.2f}"


# A child's own peak would start from this process's, so it is asked for the peak of its own address space.
_MEASURED = (
    "import atexit, pathlib, re, sys; from cpde_tools.__main__ import main; "
    "atexit.register(lambda: print(re.search(r'VmHWM:\\s*(\\d+)', pathlib.Path('/proc/self/status').read_text())[1])); "
    "main()"
)


def _command(*words):
    wall, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run([sys.executable, "-c", _MEASURED, *words], check=True, stdout=subprocess.PIPE).stdout
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return f"{time.perf_counter() - wall:.2f}", f"{cpu:.2f}", f"{int(output.split()[-1]) / 1024:.0f} MB"


GROUPS = {group.__name__: group for group in (accuracy, search, cost)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("room", type=Path, help="a folder with teach.csv and test.csv")
    parser.add_argument("--side", default="held-out", choices=["held-out", "test"])
    parser.add_argument("--model", default="xclip")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    options = parser.parse_args()
    teaching = read_annotations(options.room / "teach.csv", fully_annotated=True)
    testing = read_annotations(options.room / "test.csv", fully_annotated=True) if options.side == "test" else None
    recognizer = ActionRecognizer.from_examples(teaching, options.model)
    for group in options.only:
        header, *rows = GROUPS[group](recognizer, teaching, testing)
        print(f"{group}: {options.model}, {options.side}\n{text_table(header, rows)}\n", flush=True)


if __name__ == "__main__":
    main()
