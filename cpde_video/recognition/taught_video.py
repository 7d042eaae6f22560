"""What a recogniser knows of each video that it was taught, and how later marks and edits change that."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from cpde_video.annotations.marks import Mark
from cpde_video.footage.marked import MarkedFootage, span
from cpde_video.recognition.examples import Origin
from cpde_video.reporting.scoring.spans import shared_seconds

# A mark, as its example knows it.
MarkKey = tuple[Origin, str | None]

# What is left of a mark that "not this" cuts is no example if it is shorter.
_LEAST_REST_SECONDS = 0.5


@dataclass(frozen=True)
class TaughtVideo:
    name: str  # without its folders
    digest: str  # of its content
    footage: MarkedFootage

    def key(self, mark: Mark) -> MarkKey | None:
        """None for a mark that only rules out one action, which says too little to be an example."""
        if mark.is_negative and mark.label:
            return None
        return Origin(self.digest, mark.start_seconds, mark.end_seconds), mark.label

    def after(self, earlier: Self, actions: Collection[str]) -> Self:
        """With those of the same video's earlier marks that its own do not correct. `actions` were being annotated."""
        own, old = self.footage, earlier.footage
        kept = [mark for mark in old.marks if not (own.fully_annotated and mark.label in actions)]
        marks = _in_order([*_uncorrected(kept, own.marks), *own.marks])
        withdrawn = () if own.fully_annotated else old.withdrawn
        is_whole = own.fully_annotated or old.fully_annotated
        return replace(self, footage=MarkedFootage(own.takes, marks, is_whole, withdrawn))

    def without(self, keys: Collection[MarkKey], classes: Collection[str]) -> Self:
        """Where an example of one of the remaining `classes` goes, the time becomes unknown rather than empty."""
        footage = self.footage
        marks = [mark for mark in footage.marks if mark.label is None or mark.label in classes]
        withdrawn = [mark for mark in marks if self.key(mark) in keys and not mark.is_negative]
        kept = tuple(mark for mark in marks if self.key(mark) not in keys)
        return replace(self, footage=replace(footage, marks=kept, withdrawn=(*footage.withdrawn, *withdrawn)))

    def relabeled(self, keys: Collection[MarkKey], label: str | None, renamed: Mapping[str | None, str]) -> Self:
        """The marks with these keys get `label`. What is said of a class that is `renamed` follows it."""

        def follow(mark: Mark) -> Mark:
            return replace(mark, label=renamed.get(mark.label, mark.label))

        marks = (
            replace(mark, label=label, is_negative=label is None) if self.key(mark) in keys else follow(mark)
            for mark in self.footage.marks
        )
        withdrawn = tuple(map(follow, self.footage.withdrawn))
        return replace(self, footage=replace(self.footage, marks=_in_order(marks), withdrawn=withdrawn))


def _in_order(marks: Iterable[Mark]) -> tuple[Mark, ...]:
    return tuple(sorted(dict.fromkeys(marks), key=lambda mark: (mark.start_seconds, mark.end_seconds)))


def _uncorrected(earlier: Iterable[Mark], later: Sequence[Mark]) -> Iterator[Mark]:
    known = set(earlier := list(earlier))
    repeated, new = known.intersection(later), [mark for mark in later if mark not in known]
    for mark in earlier:
        near = [other for other in new if mark not in repeated and shared_seconds(span(mark), span(other))]
        if not any(_replaces(other, mark) for other in near):
            denials = [other for other in near if other.is_negative and other.label in (None, mark.label)]
            yield from _outside(mark, denials) if denials and not mark.is_negative else [mark]


def _replaces(later: Mark, earlier: Mark) -> bool:
    """The same event: moved or trimmed, or in much the same place under another label."""
    if later.subject != earlier.subject and later.subject and earlier.subject:
        return False
    if later.label != earlier.label and any(mark.is_negative and mark.label for mark in (later, earlier)):
        return False
    shared = shared_seconds(span(later), span(earlier))
    lengths = [end - start for start, end in (span(later), span(earlier))]
    if not (later.is_negative or earlier.is_negative) and later.label == earlier.label:
        return 2 * shared >= min(lengths)
    return 2 * shared >= sum(lengths) - shared


def _outside(mark: Mark, denials: Iterable[Mark]) -> Iterator[Mark]:
    if mark.is_point:
        if not any(start <= mark.start_seconds <= end for start, end in map(span, denials)):
            yield mark
        return
    rest = mark.start_seconds
    for start, end in [*sorted(map(span, denials)), (mark.end_seconds, mark.end_seconds)]:
        if start - rest >= _LEAST_REST_SECONDS:
            yield replace(mark, start_seconds=rest, end_seconds=start)
        rest = max(rest, end)
