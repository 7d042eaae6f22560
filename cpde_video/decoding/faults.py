"""What is found wrong with a video while it plays, and how the user is told."""

import bisect
import logging
import math
from typing import NamedTuple

from cpde_video.decoding.source import Source, VideoRange, name_of

logger = logging.getLogger(__name__)

# A player bridges a shorter loss with the picture before it.
MAX_BRIDGED_SECONDS = 1.0
_MAX_NAMED_FAULTS = 20
# People round the ends of their ranges.
_RANGE_SLACK_SECONDS = 0.05


class Stretch(NamedTuple):
    start: float
    end: float

    def __str__(self) -> str:
        return f"from {self.start:.2f} to {self.end:.2f} s"


WHOLE = Stretch(-math.inf, math.inf)


def span_of(source: Source) -> Stretch:
    return Stretch(source.start_seconds, source.end_seconds) if isinstance(source, VideoRange) else WHOLE


class Faults:
    """Only what touches `span` is reported."""

    def __init__(self, source: object, span: Stretch) -> None:
        self.gaps: list[Stretch] = []  # without a picture, in order; an empty one is where the clock was set back
        self.damage: list[Stretch] = []  # in order, and not yet reported
        self._source, self._span = name_of(source), span
        self._notes: list[str] = []
        self._reported = 0

    def add_damage(self, start: float, end: float) -> None:
        if not self._touches(start, end):
            return
        near = [each for each in self.damage if max(each.start - end, start - each.end) <= MAX_BRIDGED_SECONDS]
        merged = Stretch(min([start, *(each.start for each in near)]), max([end, *(each.end for each in near)]))
        self.damage = sorted([*(each for each in self.damage if each not in near), merged])

    def add_gap(self, start: float, end: float, note: str | None = None) -> None:
        bisect.insort(self.gaps, Stretch(start, end))
        if note and self._touches(start, end):
            self.add_note(note)

    def add_note(self, note: str) -> None:
        self._notes.append(note)

    def check_range(self, video_end: float) -> None:
        if video_end + _RANGE_SLACK_SECONDS < self._span.end < math.inf:
            self.add_note(
                f"ends at {video_end:.2f} s, so the range that runs past it to {self._span.end:g} s is cut short."
            )

    def report(self, until: float = math.inf) -> None:
        """Log what has been found, except damage that may yet go on past `until`."""
        over = [each for each in self.damage if each.end + MAX_BRIDGED_SECONDS < until]
        notes = [f"is damaged {each}. What cannot be decoded there is skipped." for each in over] + self._notes
        self.damage, self._notes = self.damage[len(over) :], []
        for note in notes:
            self._reported += 1
            if self._reported <= _MAX_NAMED_FAULTS:
                logger.warning("%s %s", self._source, note)
        if until == math.inf and (unnamed := self._reported - _MAX_NAMED_FAULTS) > 0:
            logger.warning("%s has %d more such faults.", self._source, unnamed)

    def _touches(self, start: float, end: float) -> bool:
        return start < self._span.end and end > self._span.start
