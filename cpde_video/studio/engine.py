"""All of the studio that needs the model. Another region or another starting recogniser makes a new engine."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_video.annotations.marks import Annotations
from cpde_video.decoding.pool import Decoders
from cpde_video.features.factory import load_model
from cpde_video.footage.review import review_queue
from cpde_video.recognition.draft import Draft
from cpde_video.recognition.recognizer import ActionRecognizer
from cpde_video.recognition.teaching import drawn_region, range_of
from cpde_video.reporting.scoring.footage import FootageScores
from cpde_video.reporting.timeline import Segment, clock
from cpde_video.studio.catalogue import Catalogue, Video
from cpde_video.studio.changes import Changes
from cpde_video.studio.indexer import Indexer
from cpde_video.studio.options import ModelOptions
from cpde_video.studio.project import Project
from cpde_video.studio.suggester import Suggester


class Engine:
    def __init__(
        self,
        options: ModelOptions,
        start_path: Path | None,
        project: Project,
        catalogue: Catalogue,
        changes: Changes,
        is_open: Callable[[Video], bool],
    ) -> None:
        """`start_path` is that of a recogniser to build on, whose model and region then hold."""
        self._options, self._project, self._catalogue, self._is_open = options, project, catalogue, is_open
        self.start = load_recognizer(start_path, options) if start_path else None
        if self.start:
            model = self.start.model
        else:
            with Decoders(1) as decoders:
                region = drawn_region(project.snapshot.work.region, project.snapshot.work, decoders)
            model = load_model(options.model, options.device, options.precision, region=region)
        self.indexer = Indexer(model, catalogue, changes, self._urgency)
        self.suggester = Suggester(project, catalogue, self.indexer, changes, self.start, is_open)
        self._lock = threading.Lock()
        self._learnt: tuple[Annotations, ActionRecognizer] | None = None
        self._scores: tuple[Draft, FootageScores | None] | None = None

    def queue(self, actions: list[str], most: int, by_doubt: bool) -> list[tuple[Path, Segment]]:
        """It follows the latest marks at once, and what they teach as soon as the findings do."""
        snapshot = self._project.snapshot
        videos = [(found.scored, snapshot.video(video.path)) for video, found in self.suggester.findings.items()]
        return review_queue(videos, actions, most, by_doubt=by_doubt)

    def held_out(self) -> FootageScores | None:
        draft, known = self.suggester.draft, self._scores
        if not known or known[0] is not draft:
            self._scores = known = draft, draft.held_out()
        return known[1]

    def recognizer(self) -> ActionRecognizer:
        """The one that `cpde learn` makes of the project's file."""
        with self._lock:
            work = self._readable_work()
            if not self._learnt or self._learnt[0] != work:
                self._learnt = work, self._learn(work)
            return self._learnt[1]

    def explanation(self, video: Video, start_seconds: float, end_seconds: float) -> str:
        clip = range_of(self._catalogue.readable(video), start_seconds, end_seconds)
        recognizer = self.recognizer()
        with self._lock:
            return recognizer.explain(clip).html(f"{video.name} at {clock(start_seconds)}")

    def _learn(self, work: Annotations) -> ActionRecognizer:
        if self.start:
            return self.start.with_examples(work) if work.videos else self.start
        options = self._options
        return ActionRecognizer.from_examples(work, options.model, device=options.device, precision=options.precision)

    def _readable_work(self) -> Annotations:
        work, kept = self._project.snapshot.work, []
        for marked in work.videos:
            video = self._catalogue.at(marked.path)
            if video and video not in self.indexer.problems:
                if not ((index := self.indexer.indexes.get(video)) and index.is_complete):
                    raise CpdeError(f"This needs all of {video.name}, which is still being read. Try again soon.")
                kept.append(marked)
        return replace(work, videos=tuple(kept))

    def _urgency(self, video: Video) -> int:
        """Marks teach nothing until their video is indexed."""
        return 2 * self._is_open(video) + bool(self._project.snapshot.video(video.path).marks)


def load_recognizer(path: Path, options: ModelOptions) -> ActionRecognizer:
    return ActionRecognizer.load(path, device=options.device, precision=options.precision)
