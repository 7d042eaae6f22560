"""Held-out accuracy in plain words, and what to mark next."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from cpde_video.annotations.marks import Annotations
from cpde_video.reporting.scoring.footage import FootageScores

_ENOUGH_MARKS = 3
_GOOD_SHARE = 0.8
_NOTABLE_SECONDS = 3


@dataclass(frozen=True)
class ActionAccuracy:
    action: str
    marked: int  # in videos that were held out
    found: int
    false: int
    words: str


@dataclass(frozen=True)
class Accuracy:
    summary: str
    caveat: str | None
    actions: list[ActionAccuracy]
    advice: list[str]

    @classmethod
    def of(cls, work: Annotations, scores: FootageScores | None) -> Self:
        advice = list(_advice(work, scores))
        if not scores:
            summary = (
                "It cannot be measured yet. That takes marks in two videos that have been read, "
                "as moments of one video are too alike to test one another."
            )
            return cls(summary, None, [], advice)
        actions = [_action_accuracy(action, scores) for action in work.actions if action in scores.classes]
        marked, found = sum(each.marked for each in actions), sum(each.found for each in actions)
        false = sum(each.false for each in actions)
        summary = f"In videos that it had not learnt from, it {_in_words(marked, found, false)}."
        return cls(summary, _caveat(work), actions, advice)


def _action_accuracy(action: str, scores: FootageScores) -> ActionAccuracy:
    segments = scores.classes[action].segments
    counts = round(segments.true), round(segments.right), round(segments.found - segments.right)
    return ActionAccuracy(action, *counts, _in_words(*counts))


def _in_words(marked: int, found: int, false: int) -> str:
    return f"found {found} of {_count(marked, 'mark')}, with {_count(false, 'known false alarm')}"


def _caveat(work: Annotations) -> str | None:
    if all(video.fully_annotated for video in work.videos):
        return None
    return (
        "This is likely to flatter it. Where a video is not fully annotated, false alarms in unmarked time are not "
        "counted, nor are events that both you and it have missed."
    )


def _advice(work: Annotations, scores: FootageScores | None) -> Iterator[str]:
    labels = [[mark.label for mark in video.marks if not mark.is_negative] for video in work.videos]
    marks = Counter(label for own in labels for label in own)
    videos = Counter(label for own in labels for label in set(own))
    for action in work.actions:
        segments = scores.classes[action].segments if scores and action in scores.classes else None
        if marks[action] < _ENOUGH_MARKS:
            yield f"Mark {_count(_ENOUGH_MARKS - marks[action], 'more example')} of “{action}”."
        elif videos[action] == 1:
            yield f"Mark “{action}” in a second video."
        elif segments and (segments.recall or 0) < _GOOD_SHARE:
            yield f"It misses “{action}” too often. Mark ones that look different: other people, places or light."
        elif segments and (segments.precision or 0) < _GOOD_SHARE:
            yield f"It sees “{action}” too often. Review it in the order that teaches the most."
    mix_ups = [each for each in scores.confusions if each.true and each.found] if scores else []
    if mix_ups and mix_ups[0].amount >= _NOTABLE_SECONDS:
        yield f"It takes “{mix_ups[0].true}” for “{mix_ups[0].found}”. Mark more of both, with exact starts and ends."
    if marks and not any(video.fully_annotated for video in work.videos):
        yield "Go through one video from start to end, and declare it fully annotated. Then every mistake there counts."


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number or 'no'} {noun}s"
