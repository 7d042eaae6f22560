"""The frames that a stretch's packets promise. Headers' frame counts are too often wrong."""

from dataclasses import dataclass

from cpde_video.decoding.choice import Schedule
from cpde_video.decoding.decode import ROUNDING_SECONDS
from cpde_video.decoding.packets import Playback, TimedPacket
from cpde_video.decoding.sparse import PACKET_OVERHEAD_BYTES

_MAX_KEPT_BYTES = 32_000_000
# Codecs in which each packet is one shown frame, besides those that have only key frames.
_FRAME_A_PACKET = ("h264", "hevc", "libdav1d", "vp9")


@dataclass(frozen=True)
class PacketIndex:
    schedule: Schedule
    is_regular: bool  # a full decode would give just these frames
    is_plain: bool  # also unedited, and every key frame is an entry
    packets: list[TimedPacket] | None  # if they are few enough to keep


def index_packets(playback: Playback) -> PacketIndex:
    video = playback.video
    kept: list[TimedPacket] = []
    times: list[float] = []
    keys: list[float] = []
    size, is_sound, is_plain = 0, True, True
    for timed in playback.packets():
        packet = timed.packet
        if (size := size + packet.size + PACKET_OVERHEAD_BYTES) <= _MAX_KEPT_BYTES:
            kept.append(timed)
        if not packet.is_discard:
            times.append(timed.time)
        if packet.is_keyframe and len(keys) < 2:
            keys += [timed.time] * (2 if timed.is_entry else 1)
        is_sound &= not timed.is_suspect
        is_plain &= not (packet.is_discard or timed.has_new_settings) and packet.is_keyframe == timed.is_entry
    schedule = Schedule.of(playback, sorted(times))
    is_regular = (
        video.has_exact_packets
        and (video.codec.name in _FRAME_A_PACKET or video.codec.codec.intra_only)
        and is_sound
        and not playback.faults.damage
        and len(set(times)) == len(times)
        # Frames from before an entry, or a second key frame, may depend on what was cut off.
        and len(keys) >= 2
        and bool(len(schedule.times) and keys[1] <= schedule.times[0] + ROUNDING_SECONDS)
    )
    return PacketIndex(schedule, is_regular, is_regular and is_plain, kept if size <= _MAX_KEPT_BYTES else None)
