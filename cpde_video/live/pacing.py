"""Pictures at any rate, as one for each step: the one on show at the step's middle, as in a file."""

import sys
from typing import Generic, TypeVar

from cpde_video.decoding.grid import Steps
from cpde_video.footage.settings import STEPS_PER_SECOND

P = TypeVar("P")

# Enough for a camera that gives a picture every 2 s.
MAX_GAP_SECONDS = 2.5
MAX_STEP_BACK_SECONDS = 0.5
_STEPS = Steps(1 / STEPS_PER_SECOND, 0, sys.maxsize)


class Pacer(Generic[P]):
    """Follows one take. It holds the latest picture until it knows for how long that was on show."""

    def __init__(self, picture: P, seconds: float) -> None:
        self._picture, self._seconds, self._interval = picture, seconds, 0.0

    @property
    def end_seconds(self) -> float:
        """The latest picture is taken to last as long as the one before it."""
        return self._seconds + self._interval

    def goes_on_at(self, seconds: float) -> bool:
        """Otherwise there is a gap, or the clock has jumped."""
        return -MAX_STEP_BACK_SECONDS <= seconds - self._seconds <= MAX_GAP_SECONDS

    def push(self, picture: P, seconds: float) -> tuple[P, range]:
        """The picture before, and its steps. One that comes out of order is passed over."""
        shown = self._picture, _STEPS.between(self._seconds, seconds)
        if seconds > self._seconds:
            self._picture, self._seconds, self._interval = picture, seconds, seconds - self._seconds
        return shown

    def finish(self) -> tuple[P, range]:
        return self._picture, _STEPS.between(self._seconds, self.end_seconds)
