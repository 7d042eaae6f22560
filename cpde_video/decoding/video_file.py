"""An open video file, and what its header says of its picture stream."""

import errno
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from cpde_video.decoding.source import MAX_PIXELS, NO_MEMORY, VideoError, check_frame_rate, check_resolution

# Only formats that hold their own pictures. Playlists and the like name other files and addresses.
_CONTAINERS = "asf avi dv flv gif gxf ivf live_flv matroska mov mpeg mpegts mxf nsv nut nuv ogg rm swf wtv yuv4mpegpipe"
_RECORDERS = "cine dhav hxvs ifv ingenient iv8 lmlm4 luodat lvf mxg nc sdr2 ser"
RAW_STREAMS = "av1 dirac dnxhd h261 h263 h264 hevc jpeg_pipe m4v mjpeg mpegvideo mpjpeg obu vc1 vvc"
RATELESS_STREAMS = ("jpeg_pipe", "mjpeg", "mpjpeg")
_OPTIONS = {
    "format_whitelist": ",".join(f"{_CONTAINERS} {_RECORDERS} {RAW_STREAMS}".split()),
    "protocol_whitelist": "file",
    # FFmpeg counts the padding of each row.
    "max_pixels": str(MAX_PIXELS * 33 // 32),
}
# Titles are often not UTF-8. PyAV 19 lets that pass unasked, and has dropped the argument.
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_PROGRESSIVE = 1
_TIMESTAMPS_MAY_JUMP = 0x200  # AVFMT_TS_DISCONT


@dataclass(frozen=True)
class VideoFile:
    source: Path | bytes
    container: InputContainer
    stream: VideoStream
    codec: VideoCodecContext
    format: str  # FFmpeg's first name for it, such as `mov` for MP4
    # Frames after a change of resolution are scaled to this, the size at the start.
    width: int
    height: int
    frame_seconds: float
    tick_seconds: float
    origin_seconds: float  # the timestamp at which a player's clock says 0: that of the first sound or picture
    reorder_depth: int  # by how many packets a frame may lag behind
    is_interlaced: bool
    has_assumed_rate: bool

    def seconds(self, ticks: int) -> float:
        """A timestamp on a player's clock."""
        return ticks * self.tick_seconds - self.origin_seconds

    def ticks(self, seconds: float) -> int:
        return round((seconds + self.origin_seconds) / self.tick_seconds)

    @property
    def is_raw(self) -> bool:
        """A bare stream, without timestamps."""
        return self.format in RAW_STREAMS.split()

    @property
    def may_jump(self) -> bool:
        """Whether the format lets recordings be paused or joined without mending their timestamps."""
        return bool(self.container.format.flags & _TIMESTAMPS_MAY_JUMP) and not self.is_raw

    @property
    def has_showing_times(self) -> bool:
        """Otherwise packets tell only when they are decoded."""
        return not (self.is_raw or self.format in ("asf", "avi"))

    @property
    def has_exact_packets(self) -> bool:
        """Whether each packet tells which frame it holds. Interlaced video may spread a frame over two."""
        is_timed = self.format in ("flv", "matroska", "mov", "mpegts", "nut") or not self.reorder_depth
        return is_timed and not self.is_interlaced

    @property
    def has_true_keys(self) -> bool:
        """An AVI file without an index calls every frame a key frame, unless FFmpeg can tell from the packet."""
        return self.format != "avi" or self.codec.codec.intra_only or self.codec.name in ("h264", "hevc", "mpeg4")

    @property
    def declared_seconds(self) -> float | None:
        """When the header says that the picture ends, or in Matroska and FLV the longest stream."""
        stream = self.stream
        if self.format in ("mov", "mxf") and stream.duration:
            return self.seconds((stream.start_time or 0) + stream.duration)
        if self.format == "avi" and stream.frames:
            return self.seconds(stream.frames)
        if self.format in ("flv", "matroska") and self.container.duration and stream.duration is None:
            # With a stream's duration, it would be FFmpeg's guess from the bit rate.
            return self.container.duration / av.time_base - self.origin_seconds
        return None


@contextmanager
def open_video(source: Path | bytes, frame_rate: float | None = None) -> Iterator[VideoFile]:
    """Every failure of FFmpeg inside the block becomes a `VideoError`.

    `frame_rate` is for raw streams that state none.
    """
    check_frame_rate(frame_rate)
    if isinstance(source, Path) and not source.is_file():
        raise VideoError(source, "it is not a file." if source.exists() else "there is no such file.")
    if not (source.stat().st_size if isinstance(source, Path) else source):
        raise VideoError(source, "the file is empty.")
    causes = "It is damaged, cut short, a playlist, past the limit of 8192×4320 pixels, or no video"
    try:
        with _open(source, {"framerate": str(frame_rate)} if frame_rate else {}) as container:
            causes = "it is damaged"
            yield _describe(source, container, frame_rate)
    except MemoryError as error:
        raise VideoError(source, NO_MEMORY) from error
    except av.FFmpegError as error:
        if error.errno in (errno.EACCES, errno.EMFILE):
            raise VideoError(source, f"the system does not let it be opened ({error.strerror}).") from error
        # FFmpeg says "try again" when there is no room for a thread's stack.
        reason = NO_MEMORY if error.errno == errno.EAGAIN else f"{causes} ({error.strerror})."
        raise VideoError(source, reason) from error


def holds_video(path: Path) -> bool:
    """Judge a file by its content. No decoder is run."""
    try:
        with _open(path, {"codec_whitelist": "none", "formatprobesize": "65536"}) as container:
            footage = _footage(container)
            return bool(footage) and not _is_one_jpeg(container)
    except (av.FFmpegError, ValueError):
        return False


def _open(source: Path | bytes, options: dict[str, str]) -> InputContainer:
    # The prefix keeps a name such as `concat:a` a file name.
    file = io.BytesIO(source) if isinstance(source, bytes) else f"file:{source}"
    return open_container(file, options)


def open_container(file: str | io.BytesIO, options: dict[str, str], **arguments: Any) -> InputContainer:
    """`av.open`, for only the formats that hold their own pictures and only files, unless `options` say otherwise."""
    return av.open(file, "r", options=_OPTIONS | options, **_LENIENT, **arguments)


def picture_stream(source: object, container: InputContainer) -> VideoStream:
    if not (footage := _footage(container)):
        raise VideoError(source, "it has no video stream.")
    # Cover art is not always flagged as such.
    footage = [stream for stream in footage if not _is_still(stream)] or footage
    best = container.streams.best("video")
    stream = next((stream for stream in footage if stream is best), footage[0])
    if (codec := stream.codec_context) is None:
        raise VideoError(source, "FFmpeg has no decoder for its codec.")
    check_resolution(source, codec.width, codec.height)
    codec.options = {"max_pixels": _OPTIONS["max_pixels"]}
    return stream


def _describe(source: Path | bytes, container: InputContainer, frame_rate: float | None) -> VideoFile:
    stream = picture_stream(source, container)
    codec = stream.codec_context
    if not codec.width * codec.height:
        raise VideoError(source, "its pictures are damaged, or past the limit of 8192×4320 pixels.")
    name, tick_seconds = container.format.name.partition(",")[0], float(stream.time_base or 1)
    return VideoFile(
        source,
        container,
        stream,
        codec,
        name,
        codec.width,
        codec.height,
        frame_seconds=1 / float(stream.guessed_rate or stream.average_rate or 25),
        tick_seconds=tick_seconds,
        origin_seconds=_origin(container, name, (stream.start_time or 0) * tick_seconds),
        reorder_depth=codec.reorder_depth,
        is_interlaced=codec.field_order > _PROGRESSIVE,
        has_assumed_rate=frame_rate is None and name in RATELESS_STREAMS,
    )


def _origin(container: InputContainer, name: str, picture_start: float) -> float:
    if name in RAW_STREAMS.split():
        return 0
    start = picture_start if container.start_time is None else container.start_time / av.time_base
    # Sound before 0 only primes its decoder, and is not played.
    return min(picture_start, max(start, 0) if name in ("matroska", "mov") else start)


def _footage(container: InputContainer) -> list[VideoStream]:
    return [stream for stream in container.streams.video if not stream.disposition & _NOT_FOOTAGE]


def _is_still(stream: VideoStream) -> bool:
    return stream.frames == 1 or stream.codec_context is None or stream.codec_context.name in ("bmp", "mjpeg", "png")


def _is_one_jpeg(container: InputContainer) -> bool:
    if container.format.name != "jpeg_pipe":
        return False
    packets = container.demux()
    return not (next(packets).size and next(packets).size)
