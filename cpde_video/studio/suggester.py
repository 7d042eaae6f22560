"""Keeping the suggestions up with the marks and the indexes."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass

from cpde_video.annotations.marks import AnnotatedVideo
from cpde_video.decoding.source import VideoError
from cpde_video.features.lanes import in_lanes
from cpde_video.footage.index import FootageIndex
from cpde_video.footage.review import suggestions
from cpde_video.footage.scored import ScoredVideo
from cpde_video.recognition.draft import Draft
from cpde_video.recognition.recognizer import ActionRecognizer
from cpde_video.reporting.timeline import Segment
from cpde_video.studio.catalogue import Catalogue, Video
from cpde_video.studio.changes import Changes
from cpde_video.studio.indexer import Indexer
from cpde_video.studio.project import Project, Snapshot

# While only the indexes grow, it rests so many times as long as it worked, to leave the cores to indexing.
_REST_RATIO = 4
MAX_REST_SECONDS = 20


@dataclass(frozen=True)
class Finding:
    """What one draft finds in one state of an index."""

    draft_number: int
    index: FootageIndex
    scored: ScoredVideo
    suggestions: list[Segment]


class Suggester:
    def __init__(
        self,
        project: Project,
        catalogue: Catalogue,
        indexer: Indexer,
        changes: Changes,
        start: ActionRecognizer | None,
        is_open: Callable[[Video], bool],
    ) -> None:
        self.draft = Draft.of([], start)
        self.findings: dict[Video, Finding] = {}
        self._project, self._catalogue, self._indexer, self._changes = project, catalogue, indexer, changes
        self._start, self._is_open = start, is_open
        self._marked: list[tuple[AnnotatedVideo, FootageIndex]] = []
        self._draft_number = 0
        self._followed: tuple[int, dict[Video, FootageIndex]] = -1, {}

    @property
    def revision(self) -> int:
        """That of the project which all findings follow."""
        return self._followed[0]

    @property
    def is_current(self) -> bool:
        return self._followed == (self._project.snapshot.revision, self._indexes())

    def run(self, stop: threading.Event) -> None:
        while True:
            seen, started = self._changes.counts("project", "videos"), time.monotonic()
            if stop.is_set():
                return
            try:
                self._catch_up(self._project.snapshot, self._indexes(), stop)
            except VideoError as error:
                self._forget(error)
            if not self._indexer.is_done:
                rest = min(_REST_RATIO * (time.monotonic() - started), MAX_REST_SECONDS)
                self._changes.wait({"project": seen["project"]}, rest)
            self._changes.wait(seen)

    def _indexes(self) -> dict[Video, FootageIndex]:
        indexes = self._indexer.indexes
        return {
            video: index for video in self._catalogue.videos.values() if (index := indexes.get(video)) and index.takes
        }

    def _catch_up(self, snapshot: Snapshot, indexes: dict[Video, FootageIndex], stop: threading.Event) -> None:
        if self._followed == (snapshot.revision, indexes):
            return
        by_path = {video.path: index for video, index in indexes.items()}
        marked = [(video, by_path[video.path]) for video in snapshot.work.videos if video.path in by_path]
        if marked != self._marked:
            self.draft = Draft.of(marked, self._start)
            self._marked, self._draft_number = marked, self._draft_number + 1
        scanner = self.draft.scanner
        self.findings = {video: found for video, found in self.findings.items() if scanner and video in indexes}
        with closing(self._find(snapshot, indexes)) as findings:
            for video, found in self._changes.paced(findings, "found"):
                self.findings = self.findings | {video: found}
                if stop.is_set() or self._project.snapshot is not snapshot:
                    break
            else:
                self._followed = snapshot.revision, indexes
        self._changes.announce("found")

    def _find(
        self, snapshot: Snapshot, indexes: dict[Video, FootageIndex]
    ) -> Generator[tuple[Video, Finding], None, None]:
        """The first video has all the cores, and the others share them."""
        if not (scanner := self.draft.scanner):
            return

        def find(video: Video) -> tuple[Video, Finding]:
            scored = scanner.score(indexes[video])
            found = suggestions(scored, snapshot.video(video.path))
            return video, Finding(self._draft_number, indexes[video], scored, found)

        stale = self._stale(indexes)
        yield from map(find, stale[:1])
        yield from in_lanes(find, stale[1:], len(stale[1:]))

    def _stale(self, indexes: dict[Video, FootageIndex]) -> list[Video]:
        """The open video comes first, and then those that have waited longest, so quick edits starve none."""
        found = {video: (each.draft_number, each.index) for video, each in self.findings.items()}
        stale = [video for video, index in indexes.items() if found.get(video) != (self._draft_number, index)]
        return sorted(stale, key=lambda video: (not self._is_open(video), found[video][0] if video in found else -1))

    def _forget(self, error: VideoError) -> None:
        with suppress(StopIteration):
            self._indexer.forget(next(each for each in self._catalogue.videos.values() if each.path == error.source))
