"""Stretches of time, and matching those that were found to those that are true."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

Span = tuple[float, float]  # start and end, in seconds; equal for a point event

# About how late or early a person presses a key.
POINT_TOLERANCE_SECONDS = 1.0
# So that an overlap of exactly a half counts as one, whichever way its times were rounded.
_ROUNDING = 1e-9


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap joined. Those that only touch stay apart."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def reach(span: Span) -> Span:
    """A point event stands for the time around it."""
    start, end = span
    return span if start < end else (start - POINT_TOLERANCE_SECONDS, end + POINT_TOLERANCE_SECONDS)


def touching(span: Span, others: Sequence[Span]) -> range:
    """The numbers of those among the `merged` others that share time with `span`."""
    first = bisect_right(others, span[0], key=lambda other: other[1])
    return range(first, bisect_left(others, span[1], key=lambda other: other[0]))


def shared_seconds(first: Span, second: Span) -> float:
    return max(0.0, min(first[1], second[1]) - max(first[0], second[0]))


def match(true: Sequence[Span], found: Sequence[Span], least_overlap: float) -> set[int]:
    """The numbers of the found spans that match a true one, one to one. Both lists are `merged`.

    Spans match when |a ∩ b| / |a ∪ b| ≥ `least_overlap`, and a point event matches any span within its reach. As
    neither list overlaps itself, giving each true span in turn the earliest free match makes the most matches.
    """
    taken: set[int] = set()
    for span in true:
        free = (number for number in touching(reach(span), found) if number not in taken)
        fitting = (number for number in free if _overlap(span, found[number]) >= least_overlap - _ROUNDING)
        if (number := next(fitting, None)) is not None:
            taken.add(number)
    return taken


def _overlap(true: Span, found: Span) -> float:
    if true[0] == true[1]:
        return 1.0
    return shared_seconds(true, found) / (max(true[1], found[1]) - min(true[0], found[0]))
