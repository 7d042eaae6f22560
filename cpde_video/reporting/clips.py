"""Segments cut out of their videos, as silent H.264 MP4 files that any player or browser shows."""

import io
import itertools
import logging
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.video.reformatter import Colorspace

from cpde_core.io.outputs import check_output, replacing_output
from cpde_core.reports.progress import progress
from cpde_video.annotations.probe import frame_rate
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import VideoError, VideoRange
from cpde_video.reporting.names import safe_names, video_names
from cpde_video.reporting.timeline import Segment, Timeline, clock, labels_in

logger = logging.getLogger(__name__)

MAX_SIDE = 1920
MAX_FRAME_RATE = 60


def clip_bytes(video: Path, segment: Segment, decoders: Decoders) -> bytes:
    file = io.BytesIO()
    _encode(video, segment, decoders, file)
    return file.getvalue()


def write_clips(folder: Path, timelines: Sequence[Timeline]) -> list[Path]:
    """Write `folder/<label>/<video> <start>.mp4`, which are class folders. A clip that cannot be cut is named."""
    labels = labels_in(timelines)
    subfolders = dict(zip(labels, safe_names(labels), strict=True))
    cuts = {}
    for timeline, name in zip(timelines, video_names([timeline.path for timeline in timelines]), strict=True):
        for segment in timeline.segments:
            start = clock(segment.start_seconds).replace(":", "-")
            cuts[folder / subfolders[segment.label] / f"{name} {start}.mp4"] = timeline.path, segment
    for path in cuts:
        check_output(path)
    written = []
    with Decoders(1) as decoders:
        for path, (video, segment) in progress(cuts.items(), "Cutting", "clips", total=len(cuts)):
            try:
                with replacing_output(path) as partial, partial.open("wb") as file:
                    _encode(video, segment, decoders, file)
                written.append(path)
            except VideoError as error:
                logger.warning("%s is not written. %s", path, error)
    return written


def _encode(video: Path, segment: Segment, decoders: Decoders, file: BinaryIO) -> None:
    rate = Fraction(min(max(frame_rate(video, decoders), 1), MAX_FRAME_RATE)).limit_denominator(1001)
    step = float(1 / rate)
    span = VideoRange(video, segment.start_seconds, max(segment.end_seconds, segment.start_seconds + step))
    frames = decoders.grid(span, step, MAX_SIDE)
    if (first := next(frames, None)) is None:
        raise VideoError(span, "it has no picture there.")
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate, {"crf": "20", "preset": "veryfast"})
        codec = stream.codec_context
        # Colour is stored at half size, so the sides must be even.
        codec.height, codec.width = (side + side % 2 for side in first.pixels.shape[:2])
        codec.pix_fmt, codec.colorspace = "yuv420p", Colorspace.ITU601
        for frame in itertools.chain([first], frames):
            padding = [(0, side % 2) for side in frame.pixels.shape[:2]]
            picture = av.VideoFrame.from_ndarray(np.pad(frame.pixels, [*padding, (0, 0)], "edge"), "rgb24")
            picture.pts, picture.time_base = frame.step - first.step, 1 / rate
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
