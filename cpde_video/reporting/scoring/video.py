"""One video's marks beside what was found in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from cpde_core.io.splits import class_key
from cpde_video.annotations.marks import AnnotatedVideo
from cpde_video.reporting.scoring.spans import (
    POINT_TOLERANCE_SECONDS,
    Span,
    match,
    merged,
    reach,
    shared_seconds,
    touching,
)
from cpde_video.reporting.timeline import Timeline


@dataclass(frozen=True)
class Stretch:
    """Time in which neither the marks nor the segments change."""

    seconds: float
    true: frozenset[str]
    right: frozenset[str]
    wrong: frozenset[str]  # found, and known not to be there
    is_known: bool  # whether `true` is all that happens


@dataclass(frozen=True)
class ComparedVideo:
    seconds: float
    fully_annotated: bool
    true: Mapping[str, list[Span]]
    found: Mapping[str, list[Span]]
    denied: Mapping[str, list[Span]]  # marked as not that label
    known: list[Span]  # where any action that is not marked is absent

    @classmethod
    def of(cls, video: AnnotatedVideo, timeline: Timeline, labels: list[str]) -> Self:
        """A mark of an action that is not among `labels` says "none of these"."""
        taught = {class_key(label): label for label in labels}
        true: dict[str, list[Span]] = {label: [] for label in labels}
        found: dict[str, list[Span]] = {label: [] for label in labels}
        denied: dict[str, list[Span]] = {label: [] for label in labels}
        known = [(0.0, timeline.seconds)] if video.fully_annotated else []
        for mark in video.marks:
            span, label = (mark.start_seconds, mark.end_seconds), taught.get(class_key(mark.label or ""))
            if label and mark.is_negative:
                denied[label].append(reach(span))
            elif label:
                true[label].append(span)
            if mark.label is None:
                known.append(reach(span))
            elif not mark.is_negative and not mark.is_point:
                known.append(span)
        for segment in timeline.segments:
            found[segment.label].append((float(segment.start_seconds), float(segment.end_seconds)))
        true, found, denied = ({label: merged(kind[label]) for label in labels} for kind in (true, found, denied))
        return cls(float(timeline.seconds), video.fully_annotated, true, found, denied, merged(known))

    def count_segments(self, label: str, least_overlap: float) -> tuple[int, int, int]:
        """True, found and right. One that matches nothing is not counted if it lies where the marks say nothing."""
        found, absent = self.found[label], merged([*self.known, *self.denied[label]])
        right = match(self.true[label], found, least_overlap)
        wrong = sum(_lies_in(span, absent) for number, span in enumerate(found) if number not in right)
        return len(self.true[label]), len(right) + wrong, len(right)

    def stretches(self) -> Iterator[Stretch]:
        """Near a point event, its label is neither right nor wrong: the mark does not say how long it lasts."""
        near = {label: [reach(span) for span in spans if span[0] == span[1]] for label, spans in self.true.items()}
        kinds = self.true, self.found, self.denied, near, {"": self.known}
        changes = defaultdict(list)
        for kind, spans_of in enumerate(kinds):
            for label, spans in spans_of.items():
                for start, end in spans:
                    changes[max(0.0, start)].append((kind, label, 1))
                    changes[end].append((kind, label, -1))
        active: list[Counter[str]] = [Counter() for _ in kinds]
        previous = 0.0
        for time in [*sorted(time for time in changes if time < self.seconds), self.seconds]:
            if time > previous:
                true, found, denied, excused, known = (frozenset(+counts) for counts in active)
                unmarked = found - true - excused
                wrong = unmarked if known else unmarked & denied
                yield Stretch(time - previous, true, found & true, wrong, bool(known and (true or not excused)))
            for kind, label, change in changes[time]:
                active[kind][label] += change
            previous = time


def _lies_in(span: Span, others: list[Span]) -> bool:
    """By half its length, or by more than a mark's edge is likely to be off."""
    shared = sum(shared_seconds(span, others[number]) for number in touching(span, others))
    return shared > 0 and shared >= min((span[1] - span[0]) / 2, POINT_TOLERANCE_SECONDS)
