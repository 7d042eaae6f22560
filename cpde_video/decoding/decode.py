"""Packets into frames, going on past damage."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av
import numpy as np

from cpde_video.decoding.faults import MAX_BRIDGED_SECONDS
from cpde_video.decoding.nal import can_skip_unreferenced
from cpde_video.decoding.packets import Playback, TimedPacket
from cpde_video.decoding.sparse import NeededPacket

# Containers round their timestamps, Matroska to a millisecond.
ROUNDING_SECONDS = 6e-4
_SPARE_BYTES_A_PIXEL = 16
# Frames that are passed over as not needed leave holes of up to this many.
_USUAL_HOLE = 4.5


class TimedFrame(NamedTuple):
    time: float
    frame: av.VideoFrame


class Decoding:
    """One run of the decoder. Damage goes to the playback's faults."""

    def __init__(self, playback: Playback, threads: int) -> None:
        self._video, self._faults = playback.video, playback.faults
        self._has_showing_times = self._video.has_showing_times
        codec = self._video.codec
        codec.thread_count, codec.thread_type = threads, "AUTO"
        # With threads, a failure comes to light some packets after its cause.
        self._recent: deque[TimedPacket] = deque(maxlen=threads)
        self._suspects: list[float] = []
        self._time = -math.inf
        self._first_key = math.inf
        self._failure: float | None = None
        self.first_loss: float | None = None  # the first packet that failed and had good ones after it
        self.last_key = -math.inf

    def frames(self, packets: Iterable[NeededPacket]) -> Iterator[TimedFrame]:
        """In the order in which they are shown."""
        codec, can_skip = self._video.codec, can_skip_unreferenced(self._video)
        for timed, is_wanted, follows_omission in packets:
            if follows_omission and self._recent and not codec.codec.intra_only:
                yield from self._decode(None)
                codec.flush_buffers()
            if can_skip:
                codec.skip_frame = "DEFAULT" if is_wanted else "NONREF"
            if timed.packet.is_keyframe:
                self._first_key, self.last_key = min(self._first_key, timed.time), timed.time
            if timed.is_suspect and self._video.has_exact_packets:
                self._suspects.append(timed.time)
            self._recent.append(timed)
            yield from self._decode(timed.packet)
        if self._recent:
            yield from self._decode(None)
        self._settle_suspects(math.inf)

    def _decode(self, packet: av.Packet | None) -> Iterator[TimedFrame]:
        try:
            frames = self._video.codec.decode(packet)
        except av.FFmpegError as error:
            self._note_failure(error)
            return
        if packet is not None:
            self.first_loss = self._failure
        for frame in frames:
            time = self._time_of(frame)
            self._settle_suspects(time)
            if frame.is_corrupt:
                self._note_damage(time, time)
            self._note_lost_stretch(time)
            self._time = time
            yield TimedFrame(time, frame)

    def _time_of(self, frame: av.VideoFrame) -> float:
        ticks = frame.pts if self._has_showing_times and frame.pts is not None else frame.dts
        if ticks is not None and (stamped := self._video.seconds(ticks)) > self._time:
            return stamped
        return self._time + self._video.frame_seconds if self._time > -math.inf else max(0, self._recent[0].time)

    def _note_failure(self, error: av.FFmpegError) -> None:
        if isinstance(error, MemoryError) or not self._video.codec.is_open:
            raise error
        # Decoders call a picture that they have no room for invalid data. Then this raises `MemoryError`.
        np.empty(self._video.width * self._video.height * _SPARE_BYTES_A_PIXEL, np.uint8)
        times = [each.time for each in self._recent if each.is_suspect] or [each.time for each in self._recent]
        self._note_damage(min(times), max(times))
        if self._time > -math.inf and self._failure is None:
            self._failure = min(times)

    def _note_damage(self, first: float, last: float) -> None:
        # A recording may begin with packets that depend on what was never recorded.
        if last >= self._first_key or self._time > -math.inf:
            self._faults.add_damage(first, last + self._video.frame_seconds)

    def _settle_suspects(self, time: float) -> None:
        """A packet that looked damaged was so, if its turn passes without a frame."""
        if self._suspects:
            for lost in (each for each in self._suspects if each < time - ROUNDING_SECONDS):
                self._faults.add_damage(lost, lost + self._video.frame_seconds)
            self._suspects = [each for each in self._suspects if each > time + ROUNDING_SECONDS]

    def _note_lost_stretch(self, time: float) -> None:
        """Damage reaches to the next frame that comes out. If that takes long, there is a gap."""
        previous_end = self._time + self._video.frame_seconds
        if time - previous_end <= _USUAL_HOLE * self._video.frame_seconds:
            return
        if starts := [each.start for each in self._faults.damage if each.start < time and each.end > self._time]:
            self._faults.add_damage(start := max(starts[0], previous_end), time)
            if time - start > MAX_BRIDGED_SECONDS:
                self._faults.add_gap(start, time)
