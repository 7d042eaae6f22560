"""decord, for the one kind of file that it is shown to read right.

It silently gives wrong frames from AVI, 10-bit and interlaced video, edit lists and intra refresh.
"""

from importlib.util import find_spec

from cpde_video.decoding.full import timed_frames
from cpde_video.decoding.packets import PacketIndex
from cpde_video.decoding.source import Sample, evenly_spaced
from cpde_video.decoding.video_file import VideoFile, display_matrix, open_video


def suits_decord(video: VideoFile, index: PacketIndex) -> bool:
    """True for an undamaged, unedited, upright, progressive 8-bit H.264 MP4, where decord is installed."""
    codec = video.stream.codec_context
    if not (
        index.packets
        and all(packet.is_shown and packet.is_key == packet.is_entry for packet in index.packets)
        and (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        and video.container.format.name.startswith("mov")
        and len(video.container.streams.video) == 1
        and video.stream.frames == index.frame_count
        and find_spec("decord")
    ):
        return False
    # Only a decoded frame tells the rest. A second handle leaves the first one's decoder unused.
    with open_video(video.path) as probe:
        _, first = next(timed_frames(probe), (0, None))
    return first is not None and not first.interlaced_frame and display_matrix(first) is None


def decode_with_decord(video: VideoFile, index: PacketIndex, count: int, threads: int) -> Sample | None:
    """None if decord fails, or counts other frames than the index has."""
    import decord

    try:
        reader = decord.VideoReader(str(video.path.absolute()), num_threads=threads)
        if len(reader) != index.frame_count:
            return None
        frames = reader.get_batch(evenly_spaced(index.frame_count, count))
    except (decord.DECORDError, RuntimeError, UnicodeError):
        return None
    # A program that also uses decord may have told it to return torch tensors.
    pixels = frames.asnumpy() if isinstance(frames, decord.ndarray.NDArray) else frames.numpy()
    return Sample(list(pixels), index.seconds, float(video.stream.sample_aspect_ratio or 1))
