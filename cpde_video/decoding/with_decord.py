"""decord, for the one kind of file that it is shown to read right.

It silently gives wrong frames from AVI, 10-bit and interlaced video, edit lists and intra refresh.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from cpde_video.decoding.demux import read_packets
from cpde_video.decoding.faults import WHOLE
from cpde_video.decoding.index import PacketIndex
from cpde_video.decoding.packets import Playback
from cpde_video.decoding.rgb import display_matrix
from cpde_video.decoding.video_file import VideoFile, open_video

# FFmpeg's numbers for BT.709, none, and BT.601 twice.
_USUAL_MATRICES = (1, 2, 5, 6)


def suits_decord(playback: Playback, index: PacketIndex) -> bool:
    """True for the whole of an undamaged, unedited, upright, progressive 8-bit H.264 MP4, where decord is installed."""
    video = playback.video
    if not (
        index.is_plain
        and playback.span == WHOLE
        and isinstance(video.source, Path)
        and (video.format, video.codec.name, video.codec.pix_fmt) == ("mov", "h264", "yuv420p")
        and video.codec.colorspace in _USUAL_MATRICES
        and len(video.container.streams.video) == 1
        and video.stream.frames == len(index.schedule.times)
        and find_spec("decord")
    ):
        return False
    # Only a decoded frame tells the rest. A second handle leaves the first one's decoder unused.
    with open_video(video.source) as probe:
        first = next((frame for packet in read_packets(probe) for frame in probe.codec.decode(packet)), None)
    return first is not None and not first.interlaced_frame and display_matrix(first) is None


def decode_with_decord(video: VideoFile, total: int, numbers: list[int], threads: int) -> list[np.ndarray] | None:
    """None if decord fails, or does not count `total` frames."""
    import decord

    assert isinstance(video.source, Path)
    try:
        reader = decord.VideoReader(str(video.source.absolute()), num_threads=threads)
        if len(reader) != total:
            return None
        frames = reader.get_batch(numbers)
    except (decord.DECORDError, RuntimeError, UnicodeError):
        return None
    # A program that also uses decord may have told it to return torch tensors.
    return list(frames.asnumpy() if isinstance(frames, decord.ndarray.NDArray) else frames.numpy())
