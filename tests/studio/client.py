"""A studio as a page reaches it."""

import csv
import time

import httpx

from cpde_video.annotations.marks import Mark

NASTY = '<b>&"x'
EVENTS = {
    "a.mp4": [(3, 6, "jump"), (12, 15, "jump"), (21, 24, "jump")],
    f"day 2/{NASTY}.mp4": [(5, 8, "jump"), (18, 21, "jump")],
}
FIRST, SECOND = EVENTS
_PATIENCE_SECONDS = 60


def mark(start, end, text="jump"):
    return vars(Mark.from_text(start, end, text))


def spans(items):
    return [(each["start_seconds"], each["end_seconds"], each["label"]) for each in items]


class Client(httpx.Client):
    def __init__(self, server, studio):
        super().__init__(base_url=f"{server.address}api", timeout=_PATIENCE_SECONDS, trust_env=False)
        self.server, self.studio, self.path = server, studio, studio.project.path

    def state(self):
        return self.get("state").json()

    def until(self, condition):
        """The first state that meets it."""
        counts, deadline = {}, time.monotonic() + _PATIENCE_SECONDS
        while not condition(state := self.state()):
            assert time.monotonic() < deadline, state
            counts = self.get("state", params=counts).json()["counts"]
        return state

    def settled(self):
        return self.until(
            lambda state: state["is_settled"] and state["found"]["revision"] == state["project"]["revision"]
        )

    def id(self, name):
        return next(video["id"] for video in self.state()["videos"]["list"] if video["name"] == name)

    def edit(self, kind, **fields):
        return self.post("edits", json={"edit": {"kind": kind, **fields}, "note": kind})

    def add(self, name, *marks):
        for each in marks:
            if each["label"]:
                self.edit("add action", name=each["label"]).raise_for_status()
        self.edit("marks", video=self.id(name), add=marks).raise_for_status()

    def marks(self, name):
        return self.state()["project"]["videos"].get(self.id(name), {}).get("marks", [])

    def upload(self, name, content):
        return self.post("imports", params={"name": name}, content=content)

    def table(self, name):
        return list(csv.DictReader(self.get(f"downloads/{name}").content.decode("utf-8-sig").splitlines()))
