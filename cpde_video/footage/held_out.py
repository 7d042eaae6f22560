"""How well marks teach, by leaving out whole videos. Neighbouring windows are too alike to test one another."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cpde_video.annotations.marks import AnnotatedVideo, Mark
from cpde_video.footage.index import FootageIndex
from cpde_video.footage.marked import MarkedFootage, marked_actions
from cpde_video.footage.model import FootageModel
from cpde_video.footage.scanner import Scanner
from cpde_video.footage.takes import STEPS_PER_SECOND
from cpde_video.reporting.scoring.footage import FootageScores, score_footage

MAX_FOLDS = 5


def held_out_scores(videos: Sequence[MarkedFootage], always: Sequence[MarkedFootage] = ()) -> FootageScores | None:
    """Each video is scanned by a model of the others and of `always`. None unless two videos have an action marked."""
    videos = sorted((video for video in videos if video.takes), key=lambda video: not marked_actions([video]))
    if (folds := min(sum(bool(marked_actions([video])) for video in videos), MAX_FOLDS)) < 2:
        return None
    truth, timelines = [], []
    for fold in range(folds):
        others = [video for number, video in enumerate(videos) if number % folds != fold]
        scanner = Scanner(FootageModel.fit([*others, *always]))
        for number in range(fold, len(videos), folds):
            video, path = videos[number], Path(str(number))
            seconds = video.takes[-1].steps.stop / STEPS_PER_SECOND
            timelines.append(scanner.score(FootageIndex(path, seconds, (0, seconds), video.takes)).timeline())
            truth.append(_truth(video, path))
    return score_footage(truth, timelines, marked_actions(videos))


def _truth(video: MarkedFootage, path: Path) -> AnnotatedVideo:
    """Only what lies within the takes, as they may be excerpts, or the part that is indexed so far."""
    marks = []
    for take in video.takes:
        start, end = take.first_step / STEPS_PER_SECOND, take.steps.stop / STEPS_PER_SECOND
        marks += [
            replace(mark, start_seconds=max(mark.start_seconds, start), end_seconds=min(mark.end_seconds, end))
            for mark in video.marks
            if mark.start_seconds < end and (start < mark.end_seconds or start == mark.start_seconds)
        ]
        if video.fully_annotated:
            marks.append(Mark(start, end, None, is_negative=True))
    return AnnotatedVideo(path, tuple(marks), video.fully_annotated and video.counts is None)
