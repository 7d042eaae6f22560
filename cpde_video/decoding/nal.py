"""What H.264 and HEVC packets tell without being decoded. Each is a row of NAL units."""

import re
from typing import NamedTuple

import av
import numpy as np

from cpde_video.decoding.video_file import VideoFile

_START_CODE = re.compile(b"\0\0\1")
_DISPLAY_ORIENTATION = 47
# The start of an HEVC video parameter set that declares one temporal layer.
_ONE_LAYER = b"\x40\x01\x0c\x01\xff\xff"


class _Syntax(NamedTuple):
    shift: int
    mask: int
    header_bytes: int
    entries: range
    parameter_sets: range
    sei: int

    def kind(self, unit: memoryview) -> int:
        return unit[0] >> self.shift & self.mask


_SYNTAXES = {
    "h264": _Syntax(0, 0x1F, 1, entries=range(5, 6), parameter_sets=range(7, 9), sei=6),
    "hevc": _Syntax(1, 0x3F, 2, entries=range(16, 24), parameter_sets=range(32, 35), sei=39),
}


class Contents(NamedTuple):
    is_entry: bool = False  # decoding may begin here
    is_whole: bool = True
    parameter_sets: tuple[bytes, ...] = ()
    orientation: np.ndarray | None = None  # a stored point (x, y) is shown at (x, y) @ orientation


class Inspector:
    def __init__(self, video: VideoFile) -> None:
        extradata = video.codec.extradata or b""
        self._syntax = _SYNTAXES.get(video.codec.name)
        self._keys_are_entries = video.has_true_keys and not video.reorder_depth
        # Units follow their lengths in MP4 and Matroska, and start codes elsewhere.
        field = extradata[4:5] if video.codec.name == "h264" else extradata[21:22]
        self._length_bytes = (field[0] & 3) + 1 if field and extradata.startswith(b"\1") else 0

    def inspect(self, packet: av.Packet) -> Contents:
        if (syntax := self._syntax) is None:
            return Contents(is_entry=packet.is_keyframe and self._keys_are_entries)
        data = memoryview(packet)
        if not (self._length_bytes or packet.is_keyframe):
            return Contents(is_whole=_START_CODE.search(data) is not None)
        units = self._split(data)
        if not units or not packet.is_keyframe:
            return Contents(is_whole=bool(units))
        messages = (bytes(unit[syntax.header_bytes :]) for unit in units if syntax.kind(unit) == syntax.sei)
        return Contents(
            is_entry=any(syntax.kind(unit) in syntax.entries for unit in units),
            parameter_sets=tuple(
                bytes(unit).rstrip(b"\0") for unit in units if syntax.kind(unit) in syntax.parameter_sets
            ),
            orientation=next((matrix for matrix in map(_orientation, messages) if matrix is not None), None),
        )

    def _split(self, data: memoryview) -> list[memoryview]:
        """No units, if their lengths do not add up."""
        if not self._length_bytes:
            starts = [match.end() for match in _START_CODE.finditer(data)]
            ends = [start - 3 for start in starts[1:]] + [len(data)]
            return [data[start:end] for start, end in zip(starts, ends, strict=False) if start < end]
        units, position = [], 0
        while position + self._length_bytes < len(data):
            start = position + self._length_bytes
            position = start + int.from_bytes(data[position:start])
            if position == start:
                return []
            units.append(data[start:position])
        return units if position == len(data) else []


def can_skip_unreferenced(video: VideoFile) -> bool:
    """With several temporal layers, HEVC calls frames unreferenced that a higher layer needs."""
    is_plain_hevc = video.codec.name == "hevc" and _ONE_LAYER in (video.codec.extradata or b"")
    return video.has_exact_packets and (is_plain_hevc or video.codec.name in ("h264", "mpeg2video"))


def _orientation(unit: bytes) -> np.ndarray | None:
    """Find the display orientation among SEI messages (H.264, D.2.27): mirror, then turn anticlockwise."""
    rest = unit.replace(b"\0\0\3", b"\0\0")
    while len(rest) > 2:
        kind, rest = _sei_number(rest)
        size, rest = _sei_number(rest)
        if kind == _DISPLAY_ORIENTATION and size >= 3:
            bits = int.from_bytes(rest[:3])
            angle = 2 * np.pi * (bits >> 5 & 0xFFFF) / 0x10000
            mirror = np.diag([-1 if bits >> 22 & 1 else 1, -1 if bits >> 21 & 1 else 1])
            return mirror @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        rest = rest[size:]
    return None


def _sei_number(data: bytes) -> tuple[int, bytes]:
    """A sum of bytes, up to the first that is not 255."""
    length = len(data) - len(data.lstrip(b"\xff")) + 1
    return sum(data[:length]), data[length:]
