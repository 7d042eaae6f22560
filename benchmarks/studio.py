"""Measure the studio against its four targets, through the real command and headless Chromium.

python -m benchmarks.studio ROOM [--all-videos] [--only start edits scale review]

`review` runs on the teaching videos, which are for choosing settings. With `--all-videos` it also reads test.csv.
"""

import argparse
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.footage import LEAST_OVERLAP, MARKED, SOUGHT, repeat_index
from cpde_core.reports.tables import text_table
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, Mark
from cpde_video.annotations.own_file import write_annotations
from cpde_video.annotations.read import read_annotations
from cpde_video.features.factory import load_model
from cpde_video.footage.index import index_video
from cpde_video.recognition.defaults import DEFAULT_MODEL
from cpde_video.reporting.scoring.spans import match, shared_seconds
from cpde_video.studio.catalogue import video_id
from cpde_video.studio.place import PROJECT_NAME
from tests.helpers import write_video

ROUNDS, DRAWS = 5, 10
MANY_VIDEOS, MARKS_A_VIDEO, SHORT_SECONDS = 500, 10, 72

# From a key's press until the frame after the one in which the page has changed, in milliseconds.
_TIME_KEY = """([key, code, selector]) => new Promise((resolve, reject) => {
    setTimeout(reject, 30_000, `${key} changed nothing.`);
    const now = () => document.querySelector(selector)?.textContent;
    const [before, started] = [now(), performance.now()];
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, code, bubbles: true }));
    const check = () => requestAnimationFrame(now() === before ? check : () => resolve(performance.now() - started));
    requestAnimationFrame(check);
})"""
_AWAIT_PICTURE = "async video => { while (video.readyState < 2) await new Promise(requestAnimationFrame) }"
_TIME_SCROLL = """async () => {
    const times = [];
    for (let frame = 0; frame < 200; frame++) {
        main.scrollTop += 40;
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, number) => time - times[number]);
}"""


class Studio(httpx.Client):
    def until(self, condition):
        """Like a page, it is sent only the parts that have changed."""
        state = self.get("api/state").json()
        while not condition(state):
            state |= self.get("api/state", params=state["counts"]).json()
        return state

    def settle(self):
        def is_settled(state):
            assert not state["videos"]["problem"], state["videos"]["problem"]
            return state["is_settled"] and state["found"]["revision"] == state["project"]["revision"]

        return self.until(is_settled)

    def edit(self, kind, **fields):
        return self.post("api/edits", json={"edit": {"kind": kind, **fields}}).raise_for_status().json()["project"]


@contextmanager
def running(folder, *options):
    command = [sys.executable, "-m", "cpde_tools", "studio", folder, "--no-browser", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            with Studio(base_url=process.stdout.readline().strip(), timeout=600, trust_env=False) as studio:
                yield studio
        finally:
            process.send_signal(signal.SIGINT)


@contextmanager
def browsing():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


@contextmanager
def indexed_folder(room, scratch, count, seconds, marks_of):
    """Blank videos, whose entries in the cache hold a teaching video's features over and over."""
    video, model = read_annotations(room / "teach.csv").videos[0], load_model(DEFAULT_MODEL)
    index, folder = index_video(model, video.path), Path(tempfile.mkdtemp(dir=scratch))
    blank = write_video(scratch / "blank.mp4", np.zeros((seconds, 48, 64, 3), np.uint8), rate=1)
    paths = [shutil.copy(blank, folder / f"{number}.mp4") for number in range(count)]
    entries = [repeat_index(model, index, path, seconds) for path in paths]
    marked = (AnnotatedVideo(path, tuple(marks_of(number, video.marks))) for number, path in enumerate(paths))
    write_annotations(folder / PROJECT_NAME, Annotations(videos=tuple(each for each in marked if each.marks)))
    try:
        yield folder
    finally:
        for pages in entries:
            pages.discard()


def spread(values, unit, decimals=0):
    return tuple(f"{value:.{decimals}f} {unit}" for value in (statistics.median(values), max(values)))


def start(options, scratch):
    yield "from the command until", "median", "worst"
    listed, playing = [], []
    with browsing() as page:
        for _ in range(ROUNDS):
            started = time.perf_counter()
            with running(options.room / "teach", "--project", scratch / "start.json") as studio:
                page.goto(str(studio.base_url))
                page.locator(".card").first.wait_for()
                listed.append(time.perf_counter() - started)
                page.keyboard.press("m")
                page.locator("video").evaluate(_AWAIT_PICTURE)
                playing.append(time.perf_counter() - started)
                page.goto("about:blank")
    yield "the videos are listed", *spread(listed, "s", 2)
    yield "a video is open to mark", *spread(playing, "s", 2)


def edits(options, scratch):
    yield "indexed", "from the key until", "median", "worst"

    def marks_of(number, marks):
        return [mark for mark in marks if mark.label == SOUGHT and not number]

    for hours in (1, 10):
        with (
            indexed_folder(options.room, scratch, hours, 3600, marks_of) as folder,
            running(folder) as studio,
            browsing() as page,
        ):
            yield from ((f"{hours} h", *row) for row in _time_marking(studio, page))


def scale(options, scratch):
    yield f"{MANY_VIDEOS} videos, {MANY_VIDEOS * MARKS_A_VIDEO:,} marks", "median", "worst"

    def marks_of(_, marks):
        return (marks + tuple(replace(mark, subject="B") for mark in marks))[:MARKS_A_VIDEO]

    with (
        indexed_folder(options.room, scratch, MANY_VIDEOS, SHORT_SECONDS, marks_of) as folder,
        running(folder) as studio,
        browsing() as page,
    ):
        yield from _time_marking(studio, page)
        times = {"Videos": [], "Mark": [], "Results": []}
        for _ in range(ROUNDS):
            for own, key in zip(times.values(), "vmt", strict=True):
                own.append(page.evaluate(_TIME_KEY, [key, "", "main h1"]))
        yield from ((f"the {screen} screen shows", *spread(own, "ms")) for screen, own in times.items())
        page.get_by_text("In videos that it had not learnt from").wait_for(timeout=0)
        page.keyboard.press("v")
        yield "a frame while scrolling the videos", *spread(page.evaluate(_TIME_SCROLL), "ms")


def _time_marking(studio, page):
    studio.settle()
    state = studio.until(lambda state: all(video["facts"] for video in state["videos"]["list"]))
    page.goto(f"{studio.base_url}#mark")
    page.locator("video").evaluate(_AWAIT_PICTURE)
    shown, saved, followed = [], [], []
    for _ in range(ROUNDS):
        for key in ("Shift+ArrowRight", "1", *["ArrowRight"] * 3):
            page.keyboard.press(key)
        page.wait_for_timeout(500)
        revision, started = state["project"]["revision"] + 1, time.perf_counter()
        shown.append(page.evaluate(_TIME_KEY, ["1", "Digit1", ".spans"]))
        studio.until(lambda state, revision=revision: state["project"]["revision"] >= revision)
        saved.append(1000 * (time.perf_counter() - started))
        state = studio.settle()
        followed.append(time.perf_counter() - started)
    yield "a mark shows", *spread(shown, "ms")
    yield "it is saved", *spread(saved, "ms")
    yield "every video's suggestions follow", *spread(followed, "s", 2)


def review(options, scratch):
    """Each draw marks three falls of the teaching videos, and reviews twice as many suggestions as there are others."""
    yield "reviewer", f"other {SOUGHT}s", "suggestions", f"found in {DRAWS} draws", "mean", "median"
    taught = _events(options.room / "teach.csv")
    events = taught + (_events(options.room / "test.csv") if options.all_videos else [])
    others = len(events) - MARKED
    folder = options.room if options.all_videos else options.room / "teach"
    with running(folder, "--project", scratch / "review.json") as studio:
        for name, trims in (("says yes or no", False), ("also trims to the label", True)):
            draws = (random.Random(seed).sample(taught, MARKED) for seed in range(DRAWS))
            counts = [_review(studio, events, marked, trims) for marked in draws]
            yield (
                name,
                others,
                2 * others,
                " ".join(map(str, counts)),
                statistics.fmean(counts),
                statistics.median(counts),
            )


def _events(table):
    videos = read_annotations(table).videos
    return [(video_id(video.path.resolve()), mark) for video in videos for mark in video.marks if mark.label == SOUGHT]


def _review(studio, events, marked, trims):
    """A suggestion is right if it matches an event that has not been found, as segments are matched in `cpde test`."""
    studio.edit("remove action", action=SOUGHT)
    studio.edit("add action", name=SOUGHT)
    for video, mark in marked:
        studio.edit("marks", video=video, add=[vars(mark)])
    studio.settle()
    unfound = [event for event in events if event not in marked]
    total = len(unfound)
    asked = _queue(studio)[0]
    for _ in range(2 * total):
        # As on the page, the next one is chosen while this one is watched, and so does not gain from its verdict.
        studio.settle()
        following = next(each for each in _queue(studio) if not _overlaps(each, asked))
        span = asked["start_seconds"], asked["end_seconds"]
        hits = [
            (video, mark)
            for video, mark in unfound
            if video == asked["video"] and match([(mark.start_seconds, mark.end_seconds)], [span], LEAST_OVERLAP)
        ]
        verdict = hits[0][1] if hits and trims else Mark(*span, SOUGHT, is_negative=not hits)
        unfound = [event for event in unfound if event not in hits[:1]]
        studio.edit("marks", video=asked["video"], add=[vars(verdict)])
        asked = following
    return total - len(unfound)


def _queue(studio):
    return studio.get("api/queue", params={"action": SOUGHT}).json()


def _overlaps(first, second):
    spans = [(each["start_seconds"], each["end_seconds"]) for each in (first, second)]
    return first["video"] == second["video"] and shared_seconds(*spans) > 0


GROUPS = {group.__name__: group for group in (start, edits, scale, review)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("room", type=Path)
    parser.add_argument("--all-videos", action="store_true")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            header, *rows = GROUPS[name](options, Path(scratch).resolve())
            print(text_table(header, rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
