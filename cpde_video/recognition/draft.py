"""The scanner that learning would make of some marks, made quickly enough to follow each edit.

It embeds no example and decodes nothing, and takes the indexes as far as they have got. Without examples to
compare clips with, it ranks candidates in a scene that has no marks, but finds no segments there.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from cpde_video.annotations.marks import AnnotatedVideo, Annotations
from cpde_video.footage.held_out import held_out_scores
from cpde_video.footage.index import FootageIndex
from cpde_video.footage.marked import MarkedFootage, has_picture, marked_actions
from cpde_video.footage.model import FootageModel
from cpde_video.footage.scanner import Scanner
from cpde_video.recognition.learning import clips_as_footage
from cpde_video.recognition.marked_videos import content_digest
from cpde_video.recognition.recognizer import ActionRecognizer
from cpde_video.recognition.taught_video import TaughtVideo
from cpde_video.reporting.scoring.footage import FootageScores


@dataclass(frozen=True)
class Draft:
    videos: tuple[MarkedFootage, ...]
    clips: tuple[MarkedFootage, ...]
    scanner: Scanner | None  # None while there is no example of any action

    @classmethod
    def of(cls, marked: Iterable[tuple[AnnotatedVideo, FootageIndex]], start: ActionRecognizer | None = None) -> Self:
        """As by `from_examples`, or by `start.with_examples`."""
        pairs = list(marked)
        labels = Annotations(videos=tuple(video for video, _ in pairs)).labels
        taught = {video.digest: video for video in start.knowledge.videos} if start else {}
        # Hashing a long video takes seconds, and only serves to tell whether `start` knows it.
        identify = content_digest if taught else str
        for video, index in pairs:
            own = TaughtVideo(video.path.name, identify(video.path), _footage(video, index))
            taught[own.digest] = own.after(taught[own.digest], labels) if own.digest in taught else own
        videos = tuple(video.footage for video in taught.values())
        clips = tuple(clips_as_footage(start.model, start.examples, list(taught.values()))) if start else ()
        model = FootageModel.fit([*videos, *clips]) if marked_actions(videos) else None
        windows = start.scanner().clips if start else None
        return cls(videos, clips, Scanner(model, windows) if model or windows else None)

    def held_out(self) -> FootageScores | None:
        """See `held_out_scores`."""
        return held_out_scores(self.videos, self.clips)


def _footage(video: AnnotatedVideo, index: FootageIndex) -> MarkedFootage:
    marks = (
        replace(mark, end_seconds=min(mark.end_seconds, index.seconds))
        for mark in video.marks
        if mark.start_seconds <= index.seconds and has_picture(mark, index.takes)
    )
    return MarkedFootage(index.takes, tuple(marks), video.fully_annotated)
