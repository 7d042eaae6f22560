"""One connection, in a process of its own: it can be killed in the middle of a read, and its stderr goes nowhere."""

import errno
import os
import pickle
import time
from collections.abc import Iterator

import av
import numpy as np
from av.container import Flags, InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from cpde_core.parallel import core_count
from cpde_video.decoding.frames import GridFrame
from cpde_video.decoding.rgb import as_rgb, display_matrix
from cpde_video.decoding.serve import private_stdout
from cpde_video.decoding.source import RATE_IS_ASSUMED, VideoError
from cpde_video.decoding.video_file import picture_stream
from cpde_video.live.clock import StreamClock
from cpde_video.live.messages import REQUEST_VARIABLE, Ending, Notice, Request
from cpde_video.live.opening import MAX_SILENT_SECONDS, open_source
from cpde_video.live.pacing import Pacer
from cpde_video.live.source import LiveSource

# Each thread holds a frame back.
MAX_DECODING_THREADS = 4
MAX_DECODING_DEBT_SECONDS = 4
_POLLING_SECONDS = 0.005


def serve() -> None:
    with private_stdout() as pipe:
        for message in capture(pickle.loads(bytes.fromhex(os.environ[REQUEST_VARIABLE]))):
            pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
            pipe.flush()


def capture(request: Request) -> Iterator[GridFrame | Notice | Ending]:
    source = request.source
    is_open, is_live = False, source.kind != "pipe"
    try:
        with open_source(source, request.frame_rate) as container:
            is_open, is_live = True, is_live and not _is_recording(container)
            # PyAV has FFmpeg guess missing times from later packets, for which it would wait.
            container.flags &= ~Flags.gen_pts.value  # type: ignore[operator, unused-ignore]
            stream = picture_stream(source.name, container)
            clock = StreamClock(stream, is_live, request.frame_rate)
            if clock.has_assumed_rate:
                yield Notice(f"{RATE_IS_ASSUMED} Give another with --frame-rate.")
            packets = _packets(container, stream)
            yield from _paced(_decoded(stream, packets, clock.frame_seconds if is_live else None), stream, clock)
        yield Ending("the other side has closed it." if is_live else None)
    except VideoError as error:
        yield Ending(error.reason, may_pass=False, is_final=not is_live)
    except av.FFmpegError as error:
        yield Ending(*_explain(error, source, is_open), is_final=not is_live)
    except Exception as error:
        # Its text might quote the address.
        yield Ending(f"its decoder failed ({type(error).__name__}).", is_final=not is_live)


def _is_recording(container: InputContainer) -> bool:
    return ((container.duration if container.format.name == "rtsp" else container.size) or 0) > 0


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """A reader that meets damage is asked again, as is macOS's driver when it has no frame ready."""
    failures = 0
    while True:
        try:
            for packet in container.demux(stream):
                failures = 0
                yield packet
            return
        except (av.BlockingIOError, av.InvalidDataError):
            failures += 1
            if failures * _POLLING_SECONDS > MAX_SILENT_SECONDS:
                raise
            time.sleep(_POLLING_SECONDS)


def _decoded(stream: VideoStream, packets: Iterator[av.Packet], budget: float | None) -> Iterator[av.VideoFrame]:
    """Damaged packets are passed over. So are all but key frames, while decoding costs more than `budget` a frame."""
    codec, debt, is_skipping = stream.codec_context, 0.0, False
    codec.thread_count, codec.thread_type = min(core_count(), MAX_DECODING_THREADS), "AUTO"
    for packet in packets:
        is_skipping = debt > MAX_DECODING_DEBT_SECONDS or (is_skipping and not packet.is_keyframe)
        began = time.monotonic()
        try:
            frames = [] if is_skipping else codec.decode(packet)
        except av.FFmpegError:
            frames = []
        if budget:
            debt = max(0, debt + time.monotonic() - began - budget)
        yield from frames


def _paced(frames: Iterator[av.VideoFrame], stream: VideoStream, clock: StreamClock) -> Iterator[GridFrame | Notice]:
    if (first := next(frames, None)) is None:
        return
    convert, pacer = _Converter(stream, first), Pacer(first, clock.place(first)[0])
    for frame in frames:
        seconds, is_reset = clock.place(frame)
        if pacer.goes_on_at(seconds) and not is_reset:
            yield from convert(*pacer.push(frame, seconds))
            continue
        yield from convert(*pacer.finish())
        gap = f"has no picture for {seconds - pacer.end_seconds:.1f} s."
        yield Notice("has its clock reset. Times go on from there." if is_reset else gap, is_break=True)
        pacer = Pacer(frame, seconds)
    yield from convert(*pacer.finish())


class _Converter:
    """Only the frames that stand for a step are turned into RGB."""

    def __init__(self, stream: VideoStream, first: av.VideoFrame) -> None:
        self._aspect, self._reformatter, self._bits = float(stream.sample_aspect_ratio or 1), VideoReformatter(), 0
        self._matrix = np.eye(2) if (matrix := display_matrix(first)) is None else matrix

    def __call__(self, frame: av.VideoFrame, steps: range) -> list[GridFrame]:
        if not steps:
            return []
        size = max(1, round(frame.width * self._aspect)), frame.height
        pixels = as_rgb(frame, size, self._matrix, self._reformatter, self._most_bits)
        return [GridFrame(step, pixels) for step in steps]

    def _most_bits(self, bits: int) -> int:
        self._bits = max(self._bits, bits)
        return self._bits


def _explain(error: av.FFmpegError, source: LiveSource, is_open: bool) -> tuple[str, bool]:
    """The reason, and whether it may pass. `strerror` is one of FFmpeg's fixed phrases; `str` holds the address."""
    phrase = error.strerror
    if isinstance(error, av.ExitError):
        return f"nothing came for {MAX_SILENT_SECONDS} s.", True
    if is_open:
        return f"it broke off ({phrase}).", True
    if source.kind == "camera":
        return f"there is no such camera, or it is in use or not allowed ({phrase}).", False
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return f"check the name and password, with signs such as @ and / written %40 and %2F ({phrase}).", False
    if isinstance(error, av.HTTPClientError):
        return f"check the address's path ({phrase}).", False
    if isinstance(error, av.ProtocolNotFoundError):
        return "this build of PyAV lacks its protocol. Pipe it in from ffmpeg.", False
    if source.kind == "pipe" or isinstance(error, av.InvalidDataError) or error.errno == errno.EINVAL:
        return f"it is empty, no video, or a playlist, which is not followed ({phrase}).", False
    trust = " If its certificate is its own, name that in SSL_CERT_FILE." if source.scheme.endswith("s") else ""
    return f"check the address, and that the camera is on ({phrase}).{trust}", True
