"""The parts that scores of clips and of footage share. A share of nothing is None."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

Pair = tuple[str | None, str | None]  # the true label and the one given; None is "none of these"


@dataclass(frozen=True)
class Agreement:
    """In clips, segments or seconds."""

    true: float
    found: float
    right: float
    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def of(cls, true: float, found: float, right: float) -> Self:
        return cls(true, found, right, share(right, found), share(right, true), share(2 * right, true + found))


@dataclass(frozen=True)
class Confusion:
    true: str | None
    found: str | None
    amount: float  # clips or seconds


@dataclass(frozen=True)
class Suggestion:
    threshold: float
    score: float  # at that threshold: the accuracy for clips, the mean of the segment F1s for footage


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def confusions(amounts: Mapping[Pair, float]) -> tuple[Confusion, ...]:
    """The mistakes, largest first."""
    mistakes = (Confusion(true, found, amount) for (true, found), amount in amounts.items() if true != found)
    return tuple(sorted(mistakes, key=lambda one: (-one.amount, one.true or "", one.found or "")))
