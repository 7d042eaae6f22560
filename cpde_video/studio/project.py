"""The user's work: one annotation file, written whole before any change to it counts."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.io.files import stamp, write_file
from cpde_core.io.lists import read_text
from cpde_video.annotations.marks import AnnotatedVideo, Annotations
from cpde_video.annotations.own_file import AnnotationFile
from cpde_video.studio.changes import Changes
from cpde_video.studio.edits import tidied

MAX_UNDO_STEPS = 500


@dataclass(frozen=True)
class Snapshot:
    work: Annotations
    revision: int
    undo_note: str | None = None
    redo_note: str | None = None

    @cached_property
    def _videos(self) -> dict[Path, AnnotatedVideo]:
        return {video.path: video for video in self.work.videos}

    def video(self, path: Path) -> AnnotatedVideo:
        return self._videos.get(path) or AnnotatedVideo(path, ())


class Project:
    """A change that cannot be saved raises `OSError`, and leaves both the file and `snapshot` as they were."""

    def __init__(self, path: Path, changes: Changes, seed: Path | None = None) -> None:
        """Until there is a file at `path`, the work is that in `seed`, if it exists."""
        self.path, self._changes, self._lock = path, changes, threading.Lock()
        self._past: deque[tuple[str, Annotations]] = deque(maxlen=MAX_UNDO_STEPS)
        self._future: deque[tuple[str, Annotations]] = deque()
        self._stamp = stamp(path) if path.exists() else None
        source = next((each for each in (path, seed) if each and each.exists()), None)
        self.snapshot = Snapshot(_read(source) if source else Annotations(), 0)

    def change(self, note: str, apply: Callable[[Annotations], Annotations]) -> None:
        """`note` says what was done, for undoing it."""
        with self._lock:
            self._follow_file()
            earlier = self.snapshot.work
            if (work := apply(earlier)) != earlier:
                self._write(work)
                self._past.append((note, earlier))
                self._future.clear()
                self._publish(work)

    def undo(self) -> str | None:
        """The note of what was undone, if anything."""
        return self._step(self._past, self._future)

    def redo(self) -> str | None:
        return self._step(self._future, self._past)

    def refresh(self) -> None:
        with self._lock:
            self._follow_file()

    def _step(self, source: deque[tuple[str, Annotations]], target: deque[tuple[str, Annotations]]) -> str | None:
        with self._lock:
            self._follow_file()
            if not source:
                return None
            self._write(source[-1][1])
            note, work = source.pop()
            target.append((note, self.snapshot.work))
            self._publish(work)
            return note

    def _follow_file(self) -> None:
        """What another program wrote is built on, never written over. Nor can undoing reach back past it."""
        if not self.path.exists() or (now := stamp(self.path)) == self._stamp:
            return
        try:
            work = _read(self.path)
        except CpdeError as error:
            raise OSError(f"{error} It is left as it is. Mend it, or move it away.") from error
        self._stamp = now
        if work != self.snapshot.work:
            self._past.clear()
            self._future.clear()
            self._publish(work)

    def _write(self, work: Annotations) -> None:
        if self._stamp and not self.path.parent.is_dir():
            raise OSError(f"{self.path.parent} has gone. Put it back, or connect its drive again.")
        write_file(self.path, AnnotationFile.of(work, self.path.parent).dumps(indent=2) + "\n")
        self._stamp = stamp(self.path)

    def _publish(self, work: Annotations) -> None:
        undo_note, redo_note = (steps[-1][0] if steps else None for steps in (self._past, self._future))
        self.snapshot = Snapshot(work, self.snapshot.revision + 1, undo_note, redo_note)
        self._changes.announce("project")


def _read(path: Path) -> Annotations:
    """Videos that are missing keep their marks, as they may be back tomorrow."""
    file = AnnotationFile.loads(read_text(path), path)
    videos = (AnnotatedVideo(path.parent / entry.path, entry.marks, entry.fully_annotated) for entry in file.videos)
    return tidied(Annotations(videos=tuple(videos), region=file.region, actions=file.actions))
