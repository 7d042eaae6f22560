"""The packets of a picture stream as the container gives them, read on past damage."""

import bisect
import itertools
import math
from collections.abc import Iterator

import av

from cpde_video.decoding.video_file import VideoFile

_MAX_FAILURES_IN_A_ROW = 1000
# Matroska and FLV skip damage without a word. It shows as bytes between packets, beyond these for their headers.
_HEADER_BYTES, _HEADER_BYTES_A_PACKET = 96, 24
_AVI_HEADER_BYTES = 8
# A transport stream flags its break on a packet shortly before it.
_PACKETS_FROM_FLAG_TO_BREAK = 3
_WILD_SECONDS = 1

# Each packet, and whether bytes were lost before it.
Demuxed = Iterator[tuple[av.Packet, bool]]


class Demuxer:
    def __init__(self, video: VideoFile) -> None:
        self._video = video
        self.others_end = 0.0  # when the sound and other streams end, in formats that give one length for all

    def __iter__(self) -> Demuxed:
        """From where the file stands."""
        if self._video.format == "avi":
            return self._timed_by_index()
        return self._counting_bytes() if self._video.format in ("flv", "matroska") else self._by_flags()

    def _timed_by_index(self) -> Demuxed:
        """AVI times frames by counting them, so lost ones would make all later times too early."""
        entries, offset = self._video.stream.index_entries, 0
        for packet in read_packets(self._video):
            position, missed = (packet.pos or 0) - _AVI_HEADER_BYTES, 0
            number = bisect.bisect_left(entries, position, key=lambda entry: entry.pos)
            if number < len(entries) and entries[number].pos == position and packet.dts is not None:
                missed = max(0, entries[number].timestamp - packet.dts - offset)
            offset += missed
            shift_times(packet, offset)
            yield packet, missed > 0

    def _counting_bytes(self) -> Demuxed:
        video, expected = self._video, math.inf
        for packet in read_packets(video, every_stream=True):
            if packet.stream_index == video.stream.index:
                position = packet.pos or 0
                follows_break, expected = position > expected + _HEADER_BYTES, position
                yield packet, follows_break
            elif packet.pts is not None:
                end = (packet.pts + (packet.duration or 0)) * float(packet.time_base) - video.origin_seconds
                self.others_end = max(self.others_end, end)
            expected += packet.size + _HEADER_BYTES_A_PACKET

    def _by_flags(self) -> Demuxed:
        packets, since_flag = read_packets(self._video), math.inf
        for packet in self._tamed(packets) if self._video.may_jump else packets:
            since_flag = 0 if packet.is_corrupt else since_flag + 1
            yield packet, since_flag <= _PACKETS_FROM_FLAG_TO_BREAK

    def _tamed(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """Drop a timestamp that is far from those on both sides of it. That is a flipped bit, not a jump."""
        limit, before = _WILD_SECONDS / self._video.tick_seconds, None
        for packet, following in itertools.pairwise(itertools.chain(packets, [None])):
            assert packet is not None
            stamps = (before, packet.dts, following.dts if following is not None else None)
            known = [stamp for stamp in stamps if stamp is not None]
            if len(known) == 3 and 0 < known[2] - known[0] < limit < abs(known[1] - known[0]):
                packet.pts = packet.dts = None
            before = packet.dts
            yield packet


def shift_times(packet: av.Packet, ticks: int) -> None:
    if ticks and packet.pts is not None:
        packet.pts += ticks
    if ticks and packet.dts is not None:
        packet.dts += ticks


def read_packets(video: VideoFile, every_stream: bool = False) -> Iterator[av.Packet]:
    """From where the file stands. A demuxer that fails is asked again, as most then find their place."""
    failures = 0
    while failures < _MAX_FAILURES_IN_A_ROW:
        try:
            for packet in video.container.demux() if every_stream else video.container.demux(video.stream):
                if packet.size:
                    failures = 0
                    yield packet
            return
        except MemoryError:
            raise
        # PyAV raises `IndexError` over a stream that it has not seen before, which damage can conjure up.
        except (av.FFmpegError, IndexError):
            failures += 1
