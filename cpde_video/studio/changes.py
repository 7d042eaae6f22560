"""How the studio's threads, and its pages, hear that there is something new."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, TypeVar, get_args

T = TypeVar("T")

Part = Literal["project", "videos", "found"]

_PACE_SECONDS = 0.5


class Changes:
    """A count of the changes to each part of the studio's state."""

    def __init__(self) -> None:
        self._counts: dict[Part, int] = dict.fromkeys(get_args(Part), 0)
        self._condition = threading.Condition()

    def counts(self, *parts: Part) -> dict[Part, int]:
        return {part: self._counts[part] for part in parts}

    def announce(self, *parts: Part) -> None:
        with self._condition:
            for part in parts:
                self._counts[part] += 1
            self._condition.notify_all()

    def wait(self, seen: Mapping[Part, int], seconds: float | None = None) -> None:
        """Until a part has changed since it was `seen`."""
        with self._condition:
            self._condition.wait_for(lambda: self.counts(*seen) != seen, seconds)

    def paced(self, items: Iterable[T], part: Part) -> Iterator[T]:
        """For a loop that changes `part` with each item: announce the first, and then some now and then."""
        due = 0.0
        for item in items:
            yield item
            if time.monotonic() > due:
                self.announce(part)
                due = time.monotonic() + _PACE_SECONDS
        if due:
            self.announce(part)
