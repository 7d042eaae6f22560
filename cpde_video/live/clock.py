"""The time of each frame of a connection: from 0 at its first, and never back."""

import time

import av
from av.video.stream import VideoStream

from cpde_video.decoding.clock import MAX_JUMP_SECONDS
from cpde_video.decoding.source import ASSUMED_FRAME_RATE
from cpde_video.decoding.video_file import RATELESS_STREAMS, RAW_STREAMS
from cpde_video.live.pacing import MAX_STEP_BACK_SECONDS


class StreamClock:
    def __init__(self, stream: VideoStream, is_live: bool, frame_rate: float | None) -> None:
        name = stream.container.format.name
        self._is_raw, self._tick_seconds = name in RAW_STREAMS.split(), float(stream.time_base or 1)
        has_no_rate = name in RATELESS_STREAMS and not frame_rate
        self._is_by_arrival, self.has_assumed_rate = has_no_rate and is_live, has_no_rate and not is_live
        stated = frame_rate if self._is_raw else None
        self.frame_seconds = 1 / float(stated or stream.guessed_rate or stream.average_rate or ASSUMED_FRAME_RATE)
        self._offset: float | None = None
        self._latest = -self.frame_seconds

    def place(self, frame: av.VideoFrame) -> tuple[float, bool]:
        """The frame's time, and whether the source's clock was reset. Then time goes on from where it was."""
        seconds, is_reset = self._latest + self.frame_seconds, False
        if (stamp := self._stamp(frame)) is not None:
            if self._offset is not None:
                is_reset = not -MAX_STEP_BACK_SECONDS <= stamp + self._offset - self._latest <= MAX_JUMP_SECONDS
            if self._offset is None or is_reset:
                self._offset = seconds - stamp
            seconds = stamp + self._offset
        self._latest = max(self._latest, seconds)
        return seconds, is_reset

    def _stamp(self, frame: av.VideoFrame) -> float | None:
        if self._is_by_arrival:
            return time.monotonic()
        return None if self._is_raw or frame.pts is None else frame.pts * self._tick_seconds
