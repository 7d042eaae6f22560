"""Clips of the unmarked time, without which `predict` would take any clip of the same room for a taught action."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_video.footage.marked import MAX_CLIP_SECONDS, MarkedFootage, coverage, span
from cpde_video.footage.model import FootageModel
from cpde_video.footage.scanner import Scanner
from cpde_video.footage.supervision import choose
from cpde_video.footage.takes import STEPS_PER_SECOND, Take
from cpde_video.recognition.examples import Example, Origin
from cpde_video.recognition.taught_video import TaughtVideo
from cpde_video.reporting.scoring.spans import shared_seconds

_LEAST_CLIPS = 8
MAX_BACKGROUND_CLIPS = 16
# Where the footage model scores higher, unmarked time may well hold the action.
MAX_SCORE = 0.4
# An empty room is soon learnt, so windows count by how much changes in them, up to so many levels.
_LEAST_CHANGE, _FULL_CHANGE = 10, 100


def background_count(examples: Sequence[Example]) -> int:
    """About as many as a class has, as far more would outvote it."""
    counts = Counter(example.label for example in examples if example.label)
    return min(max(round(statistics.fmean(counts.values())), _LEAST_CLIPS), MAX_BACKGROUND_CLIPS)


def background_places(videos: Sequence[TaughtVideo], model: FootageModel, count: int) -> list[Origin]:
    """Windows of a usual mark's length that hold none of the actions, spread over the videos."""
    length = max(1, round(min(statistics.median(model.usual_seconds), MAX_CLIP_SECONDS) * STEPS_PER_SECOND))
    takes = [(video, take) for video in videos for take in video.footage.takes if len(take) >= length]
    if not takes:
        return []
    worths = torch.cat([_worths(video.footage, take, model, length) for video, take in takes])
    firsts = [(video.digest, step) for video, take in takes for step in range(take.steps.stop)[take.steps][::length]]
    chosen = (firsts[number] for number in choose(worths, count)[0].tolist())
    return [Origin(digest, step / STEPS_PER_SECOND, (step + length) / STEPS_PER_SECOND) for digest, step in chosen]


def still_unmarked(background: Iterable[Example], videos: Iterable[TaughtVideo]) -> list[Example]:
    """Those that no mark has since been put on."""
    marks = {video.digest: video.footage.positives for video in videos}
    return [
        each
        for each in background
        if each.origin and not any(shared_seconds(each.origin[1:], span(mark)) for mark in marks[each.origin.video])
    ]


def _worths(video: MarkedFootage, take: Take, model: FootageModel, length: int) -> Tensor:
    """For each window of the take in turn; 0 for one that may hold an action, or is cut short."""
    marked = coverage([*video.positives, *video.withdrawn], model.actions, take.steps.stop)[take.steps].amax(1)
    is_free = marked == 0
    if not video.fully_annotated:
        is_free &= Scanner(model).whole(take).scores.amax(1) < MAX_SCORE
    worths = is_free * take.signs[:][:, 0].float().clamp(_LEAST_CHANGE, _FULL_CHANGE)
    windows = F.pad(worths, (0, -len(worths) % length)).view(-1, length)
    return windows.mean(1) * windows.all(1)
