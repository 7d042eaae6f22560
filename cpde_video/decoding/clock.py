"""A player's clock: when each packet is shown, whatever its timestamps do."""

import math

import av

from cpde_video.decoding.demux import shift_times
from cpde_video.decoding.faults import MAX_BRIDGED_SECONDS, Faults, Stretch
from cpde_video.decoding.source import MAX_SECONDS
from cpde_video.decoding.video_file import VideoFile

# An unbroken transport stream may hold a frame this long. After that, its clock is taken to have jumped.
_MAX_HELD_SECONDS = 20
# FFmpeg reads a clock that was set far back as one that has run over, 26.5 hours on.
MAX_JUMP_SECONDS = MAX_SECONDS / 2
_MAX_STEP_BACK_SECONDS = 0.5
# B-frames put a packet's time this many frames in front of those before it.
_USUAL_LEAD = 4.5


class Clock:
    """Takes a stream's packets in order. A jump forward is kept; after a jump back, time goes on from where it was."""

    def __init__(self, video: VideoFile, faults: Faults) -> None:
        self._video, self._faults = video, faults
        self._is_raw, self._has_showing_times = video.is_raw, video.has_showing_times
        self._frame_ticks = max(1, round(video.frame_seconds / video.tick_seconds))
        self._lag_ticks = video.reorder_depth * self._frame_ticks
        self._max_pause = max(MAX_BRIDGED_SECONDS, 2 * _USUAL_LEAD * video.frame_seconds)
        self._may_jump = video.may_jump
        self._offset = 0
        self._last_dts: int | None = None
        self._next_dts = -self._lag_ticks if self._is_raw else video.stream.start_time or 0
        self._latest = -math.inf
        self._latest_length = self._last_length = video.frame_seconds

    @property
    def end(self) -> float:
        """When the latest picture so far goes off. Muxers give its length to its own packet, or to the last one."""
        return self._latest + max(self._latest_length, self._last_length)

    def place(self, packet: av.Packet, follows_break: bool) -> float:
        """Mend the packet's timestamps, and return its time. A break is where the container has lost bytes."""
        length = packet.duration if packet.duration and packet.duration > 0 else self._frame_ticks
        if self._is_raw or (packet.pts is None and packet.dts is None):
            packet.pts, packet.dts = None, self._next_dts
        else:
            shift_times(packet, self._offset)
        if packet.is_discard:
            return self._time_of(packet)
        if self._latest > -math.inf:
            self._follow(packet, follows_break)
        time = self._time_of(packet)
        if packet.dts is not None:
            self._last_dts, self._next_dts = packet.dts, packet.dts + length
        self._last_length = length * self._video.tick_seconds
        if time > self._latest:
            self._latest, self._latest_length = time, self._last_length
        return time

    def _time_of(self, packet: av.Packet) -> float:
        if packet.dts is None or (self._has_showing_times and packet.pts is not None):
            return self._video.seconds(packet.pts or 0)
        return self._video.seconds(packet.dts + self._lag_ticks)

    def _follow(self, packet: av.Packet, follows_break: bool) -> None:
        video = self._video
        lost = Stretch(self._latest + min(self._latest_length, video.frame_seconds), self._time_of(packet))
        pause = lost.end - lost.start
        step = 0 if packet.dts is None or self._last_dts is None else (packet.dts - self._last_dts) * video.tick_seconds
        if (step < -_MAX_STEP_BACK_SECONDS and video.format != "mov") or (self._may_jump and pause > MAX_JUMP_SECONDS):
            self._offset -= (ticks := round(pause / video.tick_seconds))
            shift_times(packet, -ticks)
            note = f"has its clock reset at {lost.start:.2f} s. Times go on from there."
            self._faults.add_gap(lost.start, lost.start, note)
        elif self._may_jump and pause > self._max_pause:
            # Only a transport stream shows whether it is unbroken.
            if follows_break or pause > _MAX_HELD_SECONDS or video.format not in ("mpegts", "ogg"):
                note = f"has no picture {lost}, where its clock jumps: it is damaged, or was paused or joined."
                self._faults.add_gap(*lost, note)
        elif follows_break and pause > video.frame_seconds * (_USUAL_LEAD if video.reorder_depth else 0.5):
            self._faults.add_damage(*lost)
