"""A list of a video's packets, made without decoding. Headers' frame counts are too often wrong."""

from dataclasses import dataclass
from typing import NamedTuple

import av

from cpde_video.decoding.source import check_length
from cpde_video.decoding.video_file import VideoFile

_H264_IDR, _H264_SEQUENCE_HEADER = 5, 7
_HEVC_SEQUENCE_HEADER = 33


class PacketInfo(NamedTuple):
    pts: int
    is_shown: bool  # false where an edit list cuts it out
    is_key: bool
    is_entry: bool  # decoding may begin here
    is_reference: bool  # later frames may depend on it


@dataclass(frozen=True)
class PacketIndex:
    frame_count: int  # what the packets suggest
    seconds: float
    # In decoding order. Only for H.264 and HEVC whose packets all look whole and hold one frame each.
    packets: list[PacketInfo] | None


def index_packets(video: VideoFile) -> PacketIndex:
    """Demux the whole stream, and refuse it once it passes the limit of length."""
    inspector = _Inspector.of(video)
    packets: list[PacketInfo] = []
    count, times = 0, set()
    for packet in video.container.demux(video.stream):
        if not packet.size:
            continue
        if not packet.is_discard:
            count += 1
            times.add(packet.pts)
            check_length(video.path, count, 0)
        if inspector and (info := inspector.inspect(packet)):
            packets.append(info)
        else:
            inspector = None
    known = [time for time in times if time is not None]
    seconds = count * video.frame_seconds
    if len(known) > count // 2:
        seconds = video.seconds(max(known) - min(known)) + video.frame_seconds
    check_length(video.path, count, seconds)
    # Frames that are timed before the first key frame depend on what was cut off.
    is_regular = inspector and known and len(known) == count and packets[0].is_entry and min(known) >= packets[0].pts
    return PacketIndex(count, seconds, packets if is_regular else None)


class _Inspector:
    """Reads the first byte of each NAL unit, where each is stored after its four-byte length."""

    def __init__(self, is_h264: bool) -> None:
        self.is_h264 = is_h264
        self.sequence_headers: set[bytes] = set()

    @classmethod
    def of(cls, video: VideoFile) -> "_Inspector | None":
        codec = video.stream.codec_context
        has_lengths = (codec.extradata or b"").startswith(b"\x01")
        has_times = video.container.format.name.startswith(("mov", "matroska"))
        return cls(codec.name == "h264") if codec.name in ("h264", "hevc") and has_lengths and has_times else None

    def inspect(self, packet: av.Packet) -> PacketInfo | None:
        """None for a packet that is damaged, or that changes how later ones are decoded."""
        if packet.pts is None or packet.is_corrupt or packet.has_sidedata("new_extradata"):
            return None
        data, position = memoryview(packet), 0
        is_entry, is_reference = (False, False) if self.is_h264 else (packet.is_keyframe, True)
        while position + 4 < len(data):
            start = position + 4
            position = start + int.from_bytes(data[position:start])
            if position == start:
                return None
            kind = data[start] & 0x1F if self.is_h264 else data[start] >> 1
            if kind == (_H264_SEQUENCE_HEADER if self.is_h264 else _HEVC_SEQUENCE_HEADER):
                self.sequence_headers.add(bytes(data[start:position]))
            if self.is_h264:
                is_entry |= kind == _H264_IDR
                is_reference |= data[start] >> 5 != 0
        if position != len(data) or len(self.sequence_headers) > 1:
            return None
        return PacketInfo(packet.pts, not packet.is_discard, packet.is_keyframe, is_entry, is_reference)
