"""Annotations, whichever tool they were made in."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from cpde_core.errors import CpdeError
from cpde_core.io.folders import normalize_unicode
from cpde_core.io.splits import class_key

NOT_THIS = "not this"

Region = tuple[float, float, float, float]  # x, y, width, height


@dataclass(frozen=True)
class Mark:
    """A stretch of a video, or a point event if it ends where it starts."""

    start_seconds: float
    end_seconds: float
    label: str | None
    is_negative: bool = False  # it is not `label`, or, without a label, none of the actions
    subject: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.start_seconds <= self.end_seconds < math.inf:
            raise CpdeError(
                f"A mark must start at 0 s or later and not end before it starts, "
                f"unlike {self.start_seconds:g}–{self.end_seconds:g} s."
            )
        if not self.label and not (self.is_negative and self.label is None):
            raise CpdeError(f"The mark at {self.start_seconds:g} s needs a label.")

    @classmethod
    def from_text(cls, start_seconds: float, end_seconds: float, text: str, subject: str | None = None) -> Self:
        """`text` is a label as typed: `fall`, `not this` or `not this: fall`."""
        return cls(start_seconds, end_seconds, *parse_label(text), subject or None)

    @property
    def is_point(self) -> bool:
        return self.start_seconds == self.end_seconds


@dataclass(frozen=True)
class AnnotatedVideo:
    path: Path
    marks: tuple[Mark, ...]
    fully_annotated: bool = False  # unmarked time holds none of the actions, where otherwise it is unknown


@dataclass(frozen=True)
class LabeledClip:
    label: str | None  # None is "not this"
    source: Any  # a video file, a folder of frames, or frames in memory


@dataclass(frozen=True)
class Annotations:
    clips: tuple[LabeledClip, ...] = ()
    videos: tuple[AnnotatedVideo, ...] = ()
    region: Region | None = None
    actions: tuple[str, ...] = ()  # as cpde's own file lists them, marked or not

    @property
    def labels(self) -> list[str]:
        """The actions that have an example, in the order of `actions` and then of their first examples."""
        marks = [mark for video in self.videos for mark in video.marks if not mark.is_negative]
        shown = dict.fromkeys([*(clip.label for clip in self.clips), *(mark.label for mark in marks)])
        return [label for label in dict.fromkeys([*self.actions, *shown]) if label and label in shown]

    def fully_annotated(self) -> Self:
        """With every video declared so."""
        return replace(self, videos=tuple(replace(video, fully_annotated=True) for video in self.videos))

    def spelt_like(self, labels: Iterable[str]) -> Self:
        """With one spelling for each class: that of `labels`, such as a recogniser's, or else the first used."""
        spelling: dict[str, str] = {}

        def spell(label: str) -> str:
            return spelling.setdefault(class_key(label), label)

        for label in (*labels, *self.actions, *self.labels):
            spell(label)
        return replace(
            self,
            clips=tuple(_relabel(clip, spell) for clip in self.clips),
            videos=tuple(replace(one, marks=tuple(_relabel(mark, spell) for mark in one.marks)) for one in self.videos),
            actions=tuple(dict.fromkeys(map(spell, self.actions))),
        )


def parse_label(text: str) -> tuple[str | None, bool]:
    """The action that `text` names, if any, and whether it says "not this"."""
    label = " ".join(normalize_unicode(text).split())
    head, _, action = label.partition(":")
    return (action.strip() or None, True) if class_key(head) == class_key(NOT_THIS) else (label, False)


def _relabel(item: Any, spell: Callable[[str], str]) -> Any:
    return replace(item, label=spell(item.label)) if item.label else item
