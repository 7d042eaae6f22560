"""Scoring a recogniser on clips and footage that it was not taught."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from cpde_core.errors import CpdeError, some_of
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, LabeledClip
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import VideoError
from cpde_video.features.model import VideoModel
from cpde_video.features.reader import read_features, read_frames_for
from cpde_video.footage.index import index_video
from cpde_video.footage.scanner import Scanner
from cpde_video.footage.scored import ScoredVideo
from cpde_video.recognition.classifier import ClipClassifier
from cpde_video.recognition.knowledge import Lessons
from cpde_video.recognition.marked_videos import content_digest
from cpde_video.recognition.scanners import warn_of_another_scene
from cpde_video.recognition.teaching import name_of, range_of
from cpde_video.reporting.scoring.clips import ClipOutcome, ClipScores, score_clips
from cpde_video.reporting.scoring.footage import FootageScores, score_footage, suggest_threshold
from cpde_video.reporting.scoring.results import Suggestion
from cpde_video.reporting.timeline import Timeline

logger = logging.getLogger(__name__)

_SAME_LENGTH_SECONDS = 0.1


@dataclass(frozen=True)
class Assessment:
    clips: ClipScores | None
    footage: FootageScores | None
    footage_suggestion: Suggestion | None
    taught: tuple[str, ...]  # the clips and videos that were left out, as the recogniser was taught them
    unreadable: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def as_truth(annotations: Annotations, fully_annotated: bool | None) -> Annotations:
    """Unless unmarked time counts, no false segment does. So it counts, except where cpde's own file says otherwise."""
    if fully_annotated is None:
        fully_annotated = not annotations.actions and not any(video.fully_annotated for video in annotations.videos)
    return annotations.fully_annotated() if fully_annotated else annotations


class Examiner:
    """Goes through one truth, and notes what it leaves out."""

    def __init__(self, model: VideoModel, decoders: Decoders, lessons: Lessons) -> None:
        self._model, self._decoders, self._examples = model, decoders, lessons.examples
        self._clip_digests = {example.digest for example in lessons.examples}
        self._video_digests = {video.digest for video in lessons.videos}
        self._taught: list[str] = []
        self._unreadable: list[str] = []

    def clips(self, clips: Sequence[LabeledClip], classifier: ClipClassifier, threshold: float) -> ClipScores | None:
        outcomes = []
        with closing(read_features(self._model, self._decoders, [clip.source for clip in clips], True)) as results:
            for number, (clip, result) in enumerate(zip(clips, results, strict=True), 1):
                if isinstance(result, VideoError):
                    self._note(result)
                elif result[0].digest() in self._clip_digests or self._is_taught_video(clip.source):
                    self._taught.append(name_of(clip.source) or f"clip {number}")
                else:
                    [answer] = classifier.classify(self._model.embed([result[1]]), threshold)
                    outcomes.append(ClipOutcome(clip.label, next(iter(answer.scores)), answer.familiarity))
        return score_clips(outcomes, classifier.classes, threshold) if outcomes else None

    def footage(
        self,
        videos: Iterable[AnnotatedVideo],
        scanner: Scanner,
        timeline: Callable[[ScoredVideo, float], Timeline],
        threshold: float,
    ) -> tuple[FootageScores | None, Suggestion | None]:
        pairs = list(self._scored(videos, scanner))
        if not pairs:
            return None, None
        truth, labels = [video for video, _ in pairs], pairs[0][1].actions

        def timelines(threshold: float) -> list[Timeline]:
            return [timeline(scored, threshold) for _, scored in pairs]

        return score_footage(truth, timelines(threshold), labels), suggest_threshold(truth, timelines, labels)

    def assessment(
        self, clips: ClipScores | None, footage: FootageScores | None, suggestion: Suggestion | None
    ) -> Assessment:
        taught = f"The recogniser was taught {some_of(self._taught)}, and would score too well there."
        if not (clips or footage):
            raise CpdeError(f"{taught} Test it on other videos." if self._taught else "None of the videos can be read.")
        if self._taught:
            logger.warning("%s Only the rest is counted.", taught)
        return Assessment(clips, footage, suggestion, tuple(self._taught), tuple(self._unreadable))

    def _scored(
        self, videos: Iterable[AnnotatedVideo], scanner: Scanner
    ) -> Iterator[tuple[AnnotatedVideo, ScoredVideo]]:
        for video in videos:
            if self._is_taught_video(video.path) or self._holds_taught_clip(video):
                self._taught.append(str(name_of(video.path)))
                continue
            try:
                scored = warn_of_another_scene(scanner.score(index_video(self._model, video.path)))
            except VideoError as error:
                self._note(error)
                continue
            marks = tuple(mark for mark in video.marks if mark.start_seconds <= scored.seconds)
            if late := len(video.marks) - len(marks):
                logger.warning("%s ends at %.2f s. Marks past that are left out: %d.", video.path, scored.seconds, late)
            yield replace(video, marks=marks), scored

    def _is_taught_video(self, source: object) -> bool:
        if not (self._video_digests and isinstance(source, str | PathLike) and Path(source).exists()):
            return False
        return content_digest(Path(source)) in self._video_digests

    def _holds_taught_clip(self, video: AnnotatedVideo) -> bool:
        """As a whole, or in a mark that is as long as an example."""
        if not (lengths := [example.seconds or 0 for example in self._examples if not example.origin]):
            return False
        ranges = [
            range_of(video.path, mark.start_seconds, mark.end_seconds)
            for mark in video.marks
            if any(abs(mark.end_seconds - mark.start_seconds - seconds) < _SAME_LENGTH_SECONDS for seconds in lengths)
        ]
        for source in (video.path, *ranges):
            with suppress(VideoError):
                frames = read_frames_for(self._model, self._decoders, source)
                if self._model.preprocessing.shrink(frames).digest() in self._clip_digests:
                    return True
        return False

    def _note(self, error: VideoError) -> None:
        logger.warning("%s It is left out.", error)
        self._unreadable.append(str(error.source))
