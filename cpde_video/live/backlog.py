"""The frames between a source and the model, and what is done when the model is the slower."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from cpde_video.decoding.frames import GridFrame
from cpde_video.footage.settings import STEPS_PER_SECOND
from cpde_video.live.messages import Notice

MAX_BEHIND_SECONDS = 8
# A live source gains no more on the clock than by what it had buffered.
MAX_LIVE_LEAD_SECONDS = 3
_PACE_SECONDS, _PACE_TOLERANCE = 4, 0.1


@dataclass(frozen=True)
class Arrival:
    frame: GridFrame
    wall_time: datetime


# An exception is raised by the reader. `StopIteration` is the end.
Item = Arrival | Notice | BaseException


class Backlog:
    """When it is full, a live source loses it. One that has run ahead of the clock is a recording, and waits.

    Frames are dropped in one piece, as a stream with holes all through it could show no action.

    Args:
        awaits_reader: Before the first `get`, drop only from a source that keeps to the clock. On a busy machine,
            a recording may be decoded too slowly to run ahead.
    """

    def __init__(self, awaits_reader: bool, clock: Callable[[], float] = time.monotonic) -> None:
        self._awaits_reader, self._clock = awaits_reader, clock
        self._items: deque[Item] = deque()
        self._changed = threading.Condition()
        self._frames = 0
        self._is_closed = self._is_recording = False
        # When the latest frame would be due, had it all come in real time since the backlog was last empty.
        self._due = 0.0
        self._put_times: deque[float] = deque(maxlen=_PACE_SECONDS * STEPS_PER_SECOND + 1)

    def put(self, item: Item) -> None:
        with self._changed:
            if isinstance(item, Arrival):
                self._make_room()
                self._frames += 1
            if not self._is_closed:
                self._items.append(item)
            self._changed.notify_all()

    def get(self, timeout: float) -> Item | None:
        with self._changed:
            self._awaits_reader = False
            if not self._changed.wait_for(lambda: self._items, timeout):
                return None
            item = self._items.popleft()
            self._frames -= isinstance(item, Arrival)
            self._changed.notify_all()
            return item

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._items.clear()
            self._changed.notify_all()

    def _make_room(self) -> None:
        now = self._clock()
        if not self._frames:
            self._due, self._is_recording = now, False
        self._due = max(self._due + 1 / STEPS_PER_SECOND, now)
        self._is_recording |= self._due - now > MAX_LIVE_LEAD_SECONDS
        self._put_times.append(now)
        keeps_time = math.isclose(now - self._put_times[0], _PACE_SECONDS, rel_tol=_PACE_TOLERANCE)
        most = MAX_BEHIND_SECONDS * STEPS_PER_SECOND
        if self._is_recording or (self._awaits_reader and not keeps_time):
            self._changed.wait_for(lambda: self._frames < most or self._is_closed)
            # The source is not to blame for the wait.
            self._due += self._clock() - now
        elif self._frames >= most:
            dropped = Notice(
                f"is {MAX_BEHIND_SECONDS} s ahead of the model, so those frames are dropped.", is_break=True
            )
            # Each notice is kept once, so that a reader who never comes back costs no memory.
            notices = (item for item in (*self._items, dropped) if not isinstance(item, Arrival))
            self._items, self._frames = deque(dict.fromkeys(notices)), 0
