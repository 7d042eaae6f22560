"""An open video file: its picture stream, and its frames as a player shows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type as SideData
from av.stream import Disposition
from av.video.stream import VideoStream

from cpde_video.decoding.source import MAX_PIXELS, Sample, VideoError, check_resolution

_OPTIONS = {
    # Only formats that hold their own pictures. Playlists and the like name other files and addresses.
    "format_whitelist": "asf,avi,dv,flv,gif,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,ogg,yuv4mpegpipe",
    "protocol_whitelist": "file",
    # FFmpeg counts the padding of each row.
    "max_pixels": str(MAX_PIXELS * 33 // 32),
}
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image


@dataclass(frozen=True)
class VideoFile:
    path: Path
    container: InputContainer
    stream: VideoStream
    # Frames after a change of resolution are scaled to this, the size at the start.
    width: int
    height: int

    def seconds(self, ticks: int) -> float:
        return float(ticks * (self.stream.time_base or 0))

    @property
    def frame_seconds(self) -> float:
        return float(1 / (self.stream.guessed_rate or self.stream.average_rate or 25))

    def sample(self, frames: list[av.VideoFrame], seconds: float | None) -> Sample:
        """Convert to upright RGB, with no tone mapping."""
        converter = av.video.reformatter.VideoReformatter()
        pictures = []
        for frame in frames:
            picture = converter.reformat(frame, self.width, self.height, "rgb24", threads=1).to_ndarray()
            pictures.append(_upright(picture, frame))
        aspect = float(self.stream.sample_aspect_ratio or 1)
        is_turned = pictures[0].shape[:2] != (self.height, self.width)
        return Sample(pictures, seconds, 1 / aspect if is_turned else aspect)


@contextmanager
def open_video(path: Path) -> Iterator[VideoFile]:
    """Every failure of FFmpeg inside the block becomes a `VideoError`."""
    if not path.is_file():
        raise VideoError(path, "it is not a file." if path.exists() else "there is no such file.")
    if not path.stat().st_size:
        raise VideoError(path, "the file is empty.")
    try:
        # The prefix keeps a name such as `concat:a` a file name.
        container = av.open(f"file:{path}", options=_OPTIONS, metadata_errors="ignore")
    except av.FFmpegError as error:
        causes = "It is damaged, cut short, a playlist, past the limit of 8192×4320 pixels, or no video"
        raise VideoError(path, f"{causes} ({error.strerror}).") from error
    with container:
        footage = [stream for stream in container.streams.video if not stream.disposition & _NOT_FOOTAGE]
        if not footage:
            raise VideoError(path, "it has no video stream.")
        # Cover art is not always flagged as such.
        footage = [stream for stream in footage if not _is_still(stream)] or footage
        best = container.streams.best("video")
        stream = next((stream for stream in footage if stream is best), footage[0])
        if stream.codec_context is None:
            raise VideoError(path, "FFmpeg has no decoder for its codec.")
        check_resolution(path, stream.width, stream.height)
        if not stream.width * stream.height:
            raise VideoError(path, "its pictures are damaged, or past the limit of 8192×4320 pixels.")
        stream.codec_context.options = {"max_pixels": _OPTIONS["max_pixels"]}
        try:
            yield VideoFile(path, container, stream, stream.width, stream.height)
        except av.FFmpegError as error:
            raise VideoError(path, f"it is damaged ({error.strerror}).") from error


def _is_still(stream: VideoStream) -> bool:
    return stream.frames == 1 or stream.codec_context is None or stream.codec_context.name in ("bmp", "mjpeg", "png")


def display_matrix(frame: av.VideoFrame) -> np.ndarray | None:
    """The 2×2 matrix that turns or mirrors the frame for display."""
    data = frame.side_data.get(SideData.DISPLAYMATRIX)
    return None if data is None else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2].astype(float)


def _upright(picture: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    if (matrix := display_matrix(frame)) is None:
        return picture
    # A stored point (x, y) is shown at (x, y) @ matrix.
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        picture, matrix = picture.swapaxes(0, 1), matrix[::-1]
    return picture[:: -1 if matrix[1, 1] < 0 else 1, :: -1 if matrix[0, 0] < 0 else 1]
