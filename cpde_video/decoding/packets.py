"""A video's packets on a player's clock, read without decoding."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import av
import numpy as np

from cpde_video.decoding.clock import Clock
from cpde_video.decoding.demux import Demuxer
from cpde_video.decoding.faults import WHOLE, Faults, Stretch
from cpde_video.decoding.nal import Inspector
from cpde_video.decoding.seeking import seek_before
from cpde_video.decoding.source import RATE_IS_ASSUMED, check_length
from cpde_video.decoding.video_file import VideoFile

# No codec shows a frame further than this from its place in the stream.
MAX_REORDERING = 16
_HEADER_SLACK_SECONDS = 0.5


class TimedPacket(NamedTuple):
    packet: av.Packet
    time: float
    is_entry: bool  # decoding may begin here
    is_suspect: bool  # it looks damaged
    has_new_settings: bool  # later packets are decoded by them, also after an entry


class Playback:
    """One pass over a stretch of a video. It learns of faults and of the end as it goes."""

    def __init__(self, video: VideoFile, span: Stretch = WHOLE) -> None:
        self.video, self.span = video, span
        self.faults = Faults(video.source, span)
        self.clock = Clock(video, self.faults)
        self.orientation: np.ndarray | None = None  # from an SEI message, which most frames do not repeat
        if video.has_assumed_rate and span != WHOLE:
            self.faults.add_note(RATE_IS_ASSUMED)

    def packets(self) -> Iterator[TimedPacket]:
        """In decoding order: the stretch, what it is decoded from, and a little more."""
        video, inspector, demuxer = self.video, Inspector(self.video), Demuxer(self.video)
        stored = iter(demuxer)
        if (first := next(stored, None)) is None:
            return
        self.orientation = inspector.inspect(first[0]).orientation
        has_moved = seek_before(video, self.span.start, first[0])
        settings, past_end = video.codec.extradata or b"", 0
        for count, (packet, follows_break) in enumerate(demuxer if has_moved else itertools.chain([first], stored), 1):
            time, contents = self.clock.place(packet, follows_break), inspector.inspect(packet)
            check_length(video.source, count, time)
            is_new = not all(each in settings for each in contents.parameter_sets)
            if is_new:
                settings = b"".join(contents.parameter_sets)
            is_suspect = packet.is_corrupt or not contents.is_whole
            yield TimedPacket(
                packet, time, contents.is_entry, is_suspect, is_new or packet.has_sidedata("new_extradata")
            )
            past_end += time >= self.span.end
            if past_end > MAX_REORDERING:
                return
        self._check_end(demuxer.others_end)

    def last_end(self, time: float) -> float:
        """When the last frame that was decoded, which came on at `time`, goes off."""
        own_end = time + self.video.frame_seconds
        lost = [max(each.start, own_end) for each in self.faults.damage if each.end > own_end]
        return min(lost, default=self.clock.end if self.clock.end > time else own_end)

    def why_empty(self) -> str:
        if self.span.end == math.inf or self.clock.end == -math.inf:
            return "no frame can be decoded."
        if self.clock.end <= self.span.start:
            return f"the video has no frame there, as it ends at {self.clock.end:.2f} s."
        return "the video has no frame there: its picture starts later, or that stretch is missing."

    def _check_end(self, others_end: float) -> None:
        end, video = self.clock.end, self.video
        declared, reached = video.declared_seconds or 0, max(end, others_end)
        if reached + _HEADER_SLACK_SECONDS + video.frame_seconds < declared and end < self.span.end:
            self.faults.add_note(
                f"is cut short or damaged: it ends at {end:.2f} s, and its header says {declared:.2f} s."
            )
        self.faults.check_range(end)
