"""Which packets the wanted frames depend on."""

import bisect
import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from cpde_video.decoding.packets import MAX_REORDERING, TimedPacket
from cpde_video.decoding.video_file import VideoFile

# The first moment at or after a time whose frame is wanted, or infinity.
NextMoment = Callable[[float], float]

# Packets that would take more memory than this are decoded, in case they are needed.
_MAX_WAITING_BYTES = 64_000_000
PACKET_OVERHEAD_BYTES = 1000


class NeededPacket(NamedTuple):
    timed: TimedPacket
    is_wanted: bool  # otherwise it matters only if later frames refer to it
    follows_omission: bool


def needed_packets(video: VideoFile, packets: Iterable[TimedPacket], next_moment: NextMoment) -> Iterator[NeededPacket]:
    """Packets wait until a wanted one follows them, and are dropped if a place to begin decoding comes first."""
    slack = 0 if video.has_exact_packets else (2 * video.reorder_depth + 2) * video.frame_seconds
    has_true_keys = video.has_true_keys
    waiting: list[TimedPacket] = []
    waiting_bytes, last_key, has_omitted = 0, 0, False
    for timed, earliest, until in _with_neighbours(packets):
        if timed.packet.is_keyframe and has_true_keys:
            # In an open GOP, frames that are shown before their key frame depend on the GOP before it.
            is_fresh_start = timed.is_entry and next_moment(earliest - slack) >= timed.time + slack
            needless = len(waiting) if is_fresh_start else last_key
            has_omitted |= needless > 0
            del waiting[:needless]
            last_key, waiting_bytes = len(waiting), sum(map(_bytes, waiting))
        is_shown = not timed.packet.is_discard and next_moment(timed.time - slack) < until + slack
        if is_shown or timed.is_suspect or timed.has_new_settings or waiting_bytes > _MAX_WAITING_BYTES:
            for each in (*waiting, timed):
                yield NeededPacket(each, each is timed, has_omitted)
                has_omitted = False
            waiting, waiting_bytes, last_key = [], 0, 0
        else:
            waiting.append(timed)
            waiting_bytes += _bytes(timed)


def _bytes(timed: TimedPacket) -> int:
    return timed.packet.size + PACKET_OVERHEAD_BYTES


def _with_neighbours(packets: Iterable[TimedPacket]) -> Iterator[tuple[TimedPacket, float, float]]:
    """Each packet, the earliest time from it onwards, and the time of the frame that is shown next."""
    ahead: deque[TimedPacket] = deque()
    times: list[float] = []  # of the latest shown frames, in order
    for timed in itertools.chain(packets, itertools.repeat(None, MAX_REORDERING)):
        if timed is not None:
            ahead.append(timed)
            if not timed.packet.is_discard:
                bisect.insort(times, timed.time)
                del times[: -4 * MAX_REORDERING]
        if ahead and (timed is None or len(ahead) > MAX_REORDERING):
            current = ahead[0]
            earliest = min(each.time for each in ahead) if current.is_entry else current.time
            following = bisect.bisect(times, current.time)
            yield ahead.popleft(), earliest, times[following] if following < len(times) else math.inf
