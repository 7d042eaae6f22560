"""Decoded frames as a player shows them: upright RGB, with no tone mapping."""

import contextlib
from collections.abc import Callable
from functools import cached_property

import av
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import VideoReformatter

from cpde_core.io.pictures import data_bits
from cpde_video.decoding.demux import read_packets
from cpde_video.decoding.packets import Playback
from cpde_video.decoding.source import evenly_spaced
from cpde_video.decoding.video_file import open_video

# FFmpeg's numbers for colour matrices. Its scaler refuses all others, and its own command then uses the nearest.
_SCALABLE_MATRICES = (0, 1, 2, 4, 5, 6, 7, 9)
_BT601, _BT2020, _BT2020_CONSTANT_LUMINANCE = 5, 9, 10
DEPTH_PROBES = 8


class Converter:
    """Gives every frame of a playback the size and orientation of the first."""

    def __init__(self, playback: Playback, longest_side: int | None = None) -> None:
        """With `longest_side`, pixels are made square and the picture is shrunk to fit."""
        self._playback, video = playback, playback.video
        self._reformatter = VideoReformatter()
        self._size, self._aspect = (video.width, video.height), float(video.stream.sample_aspect_ratio or 1)
        if longest_side:
            self._size, self._aspect = fitted(video.width * self._aspect, video.height, longest_side), 1.0
        self._matrix: np.ndarray | None = None

    @property
    def pixel_aspect(self) -> float:
        """Of the frames converted so far."""
        return 1 / self._aspect if self._matrix is not None and _is_turning(self._matrix) else self._aspect

    def convert(self, frame: av.VideoFrame) -> np.ndarray:
        if self._matrix is None:
            # Asked once: a frame whose side data have been read is not freed until the next garbage collection.
            known = (display_matrix(frame), self._playback.orientation, np.eye(2))
            self._matrix = next(matrix for matrix in known if matrix is not None)
        return as_rgb(frame, self._size, self._matrix, self._reformatter, lambda bits: max(self._data_bits, bits))

    @cached_property
    def _data_bits(self) -> int:
        """Judged from key frames all through the file, so that a dark stretch stays dark."""
        peak = 0
        with open_video(self._playback.video.source) as video:
            length = (video.container.duration or 0) / av.time_base
            for ticks in (0, *evenly_spaced(round(length / video.tick_seconds), DEPTH_PROBES)):
                with contextlib.suppress(av.FFmpegError):
                    if ticks:
                        video.container.seek(video.ticks(0) + ticks, stream=video.stream)
                    frames = (frame for packet in read_packets(video) for frame in video.codec.decode(packet))
                    peak = max(peak, next(map(_peak, frames), 0))
        return data_bits(peak)


def as_rgb(
    frame: av.VideoFrame,
    size: tuple[int, int],
    matrix: np.ndarray,
    reformatter: VideoReformatter,
    camera_bits: Callable[[int], int],
) -> np.ndarray:
    """`camera_bits` says how many of 16 bits the camera uses, given how many this frame does."""
    if frame.colorspace not in _SCALABLE_MATRICES:
        frame.colorspace = _BT2020 if frame.colorspace == _BT2020_CONSTANT_LUMINANCE else _BT601
    if _is_16_bit(frame):
        frame = _widened(frame, camera_bits(data_bits(_peak(frame))))
    return _upright(reformatter.reformat(frame, *size, "rgb24", threads=1).to_ndarray(), matrix)


def fitted(width: float, height: float, longest_side: int) -> tuple[int, int]:
    scale = min(1, longest_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def display_matrix(frame: av.VideoFrame) -> np.ndarray | None:
    """A stored point (x, y) is shown at (x, y) @ matrix."""
    try:
        data = frame.side_data.get(SideData.DISPLAYMATRIX)
    except ValueError:
        # PyAV 18.1.0 cannot list side data of a kind that it has no name for, such as EXIF.
        return np.linalg.matrix_power([[0, -1], [1, 0]], round(frame.rotation / 90) % 4)
    return None if data is None else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2].astype(float)


def _is_turning(matrix: np.ndarray) -> bool:
    return abs(matrix[0, 1]) > abs(matrix[0, 0])


def _upright(picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    if _is_turning(matrix):
        picture, matrix = picture.swapaxes(0, 1), matrix[::-1]
    return np.ascontiguousarray(picture[:: -1 if matrix[1, 1] < 0 else 1, :: -1 if matrix[0, 0] < 0 else 1])


def _is_16_bit(frame: av.VideoFrame) -> bool:
    """Grey or RGB in 16-bit integers, as scientific cameras write."""
    return frame.format.name[:-2] in ("gray16", "rgb48", "bgr48", "gbrp16")


def _peak(frame: av.VideoFrame) -> int:
    return int(_values(frame).max())


def _values(frame: av.VideoFrame) -> np.ndarray:
    return frame.to_ndarray(format="gray16le" if frame.format.name.startswith("gray") else "rgb48le")


def _widened(frame: av.VideoFrame, bits: int) -> av.VideoFrame:
    if bits == 16:
        return frame
    values = _values(frame) << (16 - bits)
    return av.VideoFrame.from_ndarray(values, "gray16le" if values.ndim == 2 else "rgb48le")
