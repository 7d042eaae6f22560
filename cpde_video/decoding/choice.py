"""Which of a clip's frames stand for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cpde_video.decoding.decode import ROUNDING_SECONDS
from cpde_video.decoding.packets import Playback
from cpde_video.decoding.source import evenly_spaced

_MAX_DRIFT_FRAMES = 2


@dataclass(frozen=True)
class Schedule:
    """When each frame of a stretch is on show. The first may have come on before the stretch."""

    times: np.ndarray
    seconds_inside: np.ndarray  # until the next frame, a gap, or the end of the video or the stretch
    first_inside: int  # the first frame that comes on in the stretch

    @classmethod
    def of(cls, playback: Playback, all_times: Sequence[float]) -> "Schedule":
        """`all_times` are in order, and may reach past the stretch on both sides."""
        (start, end), times = playback.span, np.array(all_times, float)
        ends = np.array([*all_times[1:], *map(playback.last_end, all_times[-1:])])
        for gap in playback.faults.gaps:
            if (before := int(np.searchsorted(times, gap.start - ROUNDING_SECONDS)) - 1) >= 0:
                ends[before] = min(ends[before], gap.start)
        is_on = (ends > start + ROUNDING_SECONDS) & (times + ROUNDING_SECONDS < end)
        times, ends = times[is_on], ends[is_on]
        first_inside = int(np.sum(times + ROUNDING_SECONDS < start))
        return cls(times, np.minimum(ends, end) - np.maximum(times, start), first_inside)

    @property
    def seconds(self) -> float:
        return round(float(self.seconds_inside.sum()), 6)


Choice = Callable[[Schedule, int], list[int]]


def by_number(schedule: Schedule, count: int) -> list[int]:
    """The middles of equal parts of the frames that come on in the stretch, or else the one frame held through it."""
    first = min(schedule.first_inside, len(schedule.times) - 1)
    return [first + number for number in evenly_spaced(len(schedule.times) - first, count)]


def by_time(schedule: Schedule, count: int) -> list[int]:
    """The frames on show at the middles of equal parts of the time that has a picture."""
    ends = np.cumsum(schedule.seconds_inside)
    even_ends = np.linspace(0, ends[-1], len(ends) + 1)[1:]
    # Where the rate is steady, counting frames gives the same, and jitter or a dropped frame cannot sway it.
    if len(ends) > 2 and np.abs(ends - even_ends).max() <= _MAX_DRIFT_FRAMES * np.median(schedule.seconds_inside):
        return by_number(schedule, count)
    middles = (np.arange(count) + 0.5) / count * ends[-1]
    return np.searchsorted(ends, middles + ROUNDING_SECONDS, "right").clip(max=len(ends) - 1).tolist()
