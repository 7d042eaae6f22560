"""One folder, open: its project, its videos, and the threads that work on them."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cpde_core.errors import CpdeError
from cpde_core.io.files import sole_writer, stamp
from cpde_video.studio.catalogue import Catalogue, Video, video_id
from cpde_video.studio.changes import Changes
from cpde_video.studio.edits import Edit, RenameAction, SetRegion
from cpde_video.studio.options import ModelOptions
from cpde_video.studio.place import PROJECT_NAME, project_path
from cpde_video.studio.project import Project

if TYPE_CHECKING:
    from cpde_video.studio.engine import Engine

logger = logging.getLogger(__name__)

# Importing torch slows all else, so it waits for the first page, but no longer than this.
_HEAD_START_SECONDS = 3
# Indexing stops within moments, but a model that is being downloaded is not waited for.
MAX_CLOSING_SECONDS = 10


class Studio:
    """The background work runs within a `with` block. `engine` is None while the model loads, or if it cannot."""

    def __init__(self, folder: Path, project: Path | None = None, options: ModelOptions | None = None) -> None:
        if not folder.is_dir():
            raise CpdeError(f"{folder} is not a folder. Give the folder that holds the videos.")
        if project and project.suffix.lower() != ".json":
            raise CpdeError(f"The project is a .json file of cpde's own, unlike {project}. Import other annotations.")
        folder = folder.resolve()
        self.options, self.changes = options or ModelOptions(), Changes()
        path = project.absolute() if project else project_path(folder)
        self.project = Project(path, self.changes, seed=None if project else folder / PROJECT_NAME)
        self.start_path = path.with_suffix(".start.cpde")
        self.catalogue = Catalogue(folder, self.changes)
        self.engine: Engine | None = None
        self.problem: str | None = None  # why there are no suggestions
        self.has_visitor = threading.Event()
        self._open_video: str | None = None
        self._attempt = 0
        self._closing, self._exits = threading.Event(), ExitStack()

    def __enter__(self) -> Self:
        self._exits.enter_context(sole_writer(self.project.path))
        for work in (self._examine, self._supervise):
            self._exits.callback(self._spawn(work).join, MAX_CLOSING_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self.has_visitor.set()
        self.changes.announce("project", "videos")
        self._exits.close()
        self.catalogue.close()

    @property
    def is_settled(self) -> bool:
        """All is indexed that can be, and the suggestions follow the marks."""
        engine = self.engine
        return bool(engine and engine.indexer.is_done and engine.suggester.is_current)

    def edit(self, edit: Edit, note: str) -> None:
        if self.start_path.exists() and isinstance(edit, SetRegion):
            raise CpdeError("The imported recogniser keeps its own region. Remove it under Results to draw another.")
        start = self.engine.start if self.engine else None
        if start and isinstance(edit, RenameAction) and edit.action in start.classes:
            raise CpdeError(f"{edit.action!r} is the imported recogniser's name. Rename it with `cpde examples`.")
        self.project.change(note, partial(edit.apply, locate=self._locate))

    def look_at(self, video: str | None) -> None:
        """That video is indexed and scored first."""
        self._open_video = video

    def refresh(self) -> None:
        """Notice what other programs did, and give a model that failed another try."""
        self.catalogue.refresh()
        # The next edit reports a file that is damaged.
        with suppress(OSError):
            self.project.refresh()
        if self.problem:
            self._attempt += 1
            self.changes.announce("project")

    def ready_engine(self) -> "Engine":
        if not (engine := self.engine):
            raise CpdeError(self.problem or "The model is still loading. Try again in a moment.")
        return engine

    def await_suggestions(self) -> None:
        """Until they follow the marks as they are now."""
        revision = self.project.snapshot.revision
        while not (self.problem or self._closing.is_set()):
            seen = self.changes.counts("found", "videos")
            if not self.engine or self.engine.suggester.revision >= revision:
                return
            self.changes.wait(seen, 1)

    def _locate(self, identifier: str) -> Path:
        """A video that has marks need not be in the folder any more."""
        known = () if identifier in self.catalogue.videos else self.project.snapshot.work.videos
        missing = next((video.path for video in known if video_id(video.path) == identifier), None)
        return missing or self.catalogue.video(identifier).path

    def _examine(self) -> None:
        while True:
            seen = self.changes.counts("videos")
            if self._closing.is_set():
                return
            catalogue = self.catalogue
            new = [each for each in catalogue.videos.values() if each not in catalogue.facts]
            for video in self.changes.paced((each for each in new if each not in catalogue.problems), "videos"):
                if not self._closing.is_set():
                    catalogue.examine(video)
            self.changes.wait(seen)

    def _supervise(self) -> None:
        self.has_visitor.wait(_HEAD_START_SECONDS)
        while not self._closing.is_set():
            needs, stop = self._needs(), threading.Event()
            self.engine, self.problem = None, None
            self.changes.announce("videos", "found")
            self._guarded(self._load)
            threads = self._start_workers(stop)
            while (seen := self.changes.counts("project")) and self._needs() == needs and not self._closing.is_set():
                self.changes.wait(seen)
            self.engine = None
            stop.set()
            self.changes.announce("project", "videos", "found")
            for thread in threads:
                thread.join()

    def _start_workers(self, stop: threading.Event) -> list[threading.Thread]:
        engine = self.engine
        return [self._spawn(partial(run, stop)) for run in (engine.indexer.run, engine.suggester.run)] if engine else []

    def _needs(self) -> object:
        """All that an engine is made from."""
        start = stamp(self.start_path) if self.start_path.exists() else None
        return start or self.project.snapshot.work.region, self._attempt

    def _load(self) -> None:
        from cpde_video.studio.engine import Engine

        start = self.start_path if self.start_path.exists() else None
        self.engine = Engine(self.options, start, self.project, self.catalogue, self.changes, self._is_open)
        self.changes.announce("videos", "found")

    def _is_open(self, video: Video) -> bool:
        return video.id == self._open_video

    def _spawn(self, work: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=self._guarded, args=[work], daemon=True)
        thread.start()
        return thread

    def _guarded(self, work: Callable[[], None]) -> None:
        """Whatever befalls the model, marking goes on, and the page says why nothing is suggested."""
        try:
            work()
        except Exception as error:
            self.problem = str(error) if isinstance(error, CpdeError | OSError) else f"{type(error).__name__}: {error}"
            logger.error("There will be no suggestions. %s", self.problem)
            self.changes.announce("videos")
