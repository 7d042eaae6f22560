"""Going to a time without reading all that comes before it."""

import itertools
import math

import av

from cpde_video.decoding.clock import MAX_JUMP_SECONDS
from cpde_video.decoding.demux import Demuxer, read_packets
from cpde_video.decoding.nal import Inspector
from cpde_video.decoding.video_file import VideoFile

_INDEXED = ("avi", "matroska", "mov")
# These are searched by halving, which needs a clock that never goes back.
_SEARCHED = ("mpeg", "mpegts")
# Short of these, reading from the start is as quick.
_MIN_SECONDS = 5
_MIN_SEARCHED_BYTES = 500_000
# Where the clock is checked, as shares of the file: evenly, and closer towards the start.
_CHECKPOINTS = (*(2**-power for power in range(10, 4, -1)), *(sixteenth / 16 for sixteenth in range(1, 16)))
_TAIL_BYTES = (20_000, 500_000)


def seek_before(video: VideoFile, seconds: float, first: av.Packet) -> bool:
    """Stand where the frame on show at `seconds` can be decoded from. False if the file has not been moved.

    `first` is the stream's first packet, the only one read so far.
    """
    is_searched = video.format in _SEARCHED and (video.container.size or 0) >= _MIN_SEARCHED_BYTES
    if seconds < _MIN_SECONDS or not (is_searched or (video.format in _INDEXED and video.has_true_keys)):
        return False
    if not is_searched or _runs_forward(video, first):
        # An index leads to a key frame, and a search to any packet.
        margin = 1.0 if is_searched else 0.0
        while margin < seconds:
            if _seek(video, seconds - margin) and _finds_entry(video, seconds):
                return _seek(video, seconds - margin)
            margin = 3 * margin + 1
    if is_searched:
        video.container.seek(0, unsupported_byte_offset=True)
    else:
        video.container.seek(first.pts or 0, stream=video.stream)
    return True


def _seek(video: VideoFile, seconds: float) -> bool:
    try:
        video.container.seek(video.ticks(seconds), stream=video.stream)
    except av.FFmpegError:
        return False
    return True


def _finds_entry(video: VideoFile, seconds: float) -> bool:
    """Other key frames may need the stretch before them, so it takes two of those."""
    inspector, keys = Inspector(video), 0
    limit = video.ticks(seconds - (0 if video.has_exact_packets else video.reorder_depth * video.frame_seconds))
    for packet, _ in Demuxer(video):
        stamps = [stamp for stamp in (packet.dts, packet.pts) if stamp is not None]
        if min(stamps, default=-math.inf) > limit:
            return False
        if packet.is_keyframe and max(stamps, default=math.inf) <= limit:
            keys += 1
            if keys == 2 or inspector.inspect(packet).is_entry:
                return True
    return False


def _runs_forward(video: VideoFile, first: av.Packet) -> bool:
    size = video.container.size or 0
    positions = {int(share * size) for share in _CHECKPOINTS} | {size - tail for tail in _TAIL_BYTES}
    stamps = [first.dts]
    for position in sorted(positions):
        video.container.seek(position, unsupported_byte_offset=True)
        stamps.append(next((packet.dts for packet in read_packets(video) if packet.dts is not None), None))
    known = [stamp * video.tick_seconds for stamp in stamps if stamp is not None]
    return all(0 <= later - earlier < MAX_JUMP_SECONDS for earlier, later in itertools.pairwise(known))
