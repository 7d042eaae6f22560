"""The quick way: decode only the packets that the wanted frames depend on."""

import av

from cpde_video.decoding.packets import PacketInfo
from cpde_video.decoding.source import evenly_spaced
from cpde_video.decoding.video_file import VideoFile


def decode_sparse(video: VideoFile, packets: list[PacketInfo], count: int, threads: int) -> list[av.VideoFrame] | None:
    """Return the frames that a full decode would give, or None if anything is not as the index promised."""
    shown = sorted(packet.pts for packet in packets if packet.is_shown)
    wanted = [shown[number] for number in evenly_spaced(len(shown), count)]
    needed, run_ends = _plan(packets, set(wanted))
    codec = video.stream.codec_context
    codec.thread_count, codec.thread_type = threads, "AUTO"
    found: dict[int | None, av.VideoFrame] = {}
    try:
        video.container.seek(packets[0].pts, stream=video.stream)
        stored = (packet for packet in video.container.demux(video.stream) if packet.size)
        for number, packet in zip(range(max(needed) + 1), stored, strict=False):
            if packet.pts != packets[number].pts:
                return None
            frames = codec.decode(packet) if number in needed else []
            if number in run_ends:
                frames += codec.decode(None)
                codec.flush_buffers()
            if any(frame.is_corrupt for frame in frames):
                return None
            found |= {frame.pts: frame for frame in frames if frame.pts in wanted}
    except av.FFmpegError:
        return None
    return [found[pts] for pts in wanted] if len(found) == len(set(wanted)) else None


def _plan(packets: list[PacketInfo], wanted: set[int]) -> tuple[set[int], set[int]]:
    """The packets to decode, and the last of each unbroken run. Walks back from each frame to its entry."""
    needed, run_ends = set(), set()
    earliest: int | None = None
    for number in reversed(range(len(packets))):
        packet = packets[number]
        is_wanted = packet.is_shown and packet.pts in wanted
        if is_wanted and earliest is None:
            run_ends.add(number)
        if is_wanted:
            earliest = packet.pts if earliest is None else min(earliest, packet.pts)
        if earliest is not None and (is_wanted or packet.is_reference):
            needed.add(number)
            # In an open GOP, frames shown before an entry still depend on the GOP before it.
            if packet.is_entry and packet.pts <= earliest:
                earliest = None
    return needed, run_ends
