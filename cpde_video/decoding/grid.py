"""Frames at regular times through a long video, each decoded once."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image

from cpde_core.io.pictures import decode_jpeg
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.frames import GridFrame
from cpde_video.decoding.full import timed_frames
from cpde_video.decoding.packets import index_packets
from cpde_video.decoding.source import VideoRange
from cpde_video.decoding.video_file import open_video


def video_seconds(path: Path, frame_rate: float | None = None) -> float:
    with open_video(path) as video:
        return index_packets(video).seconds


def read_grid(
    source: Path | VideoRange, step_seconds: float, longest_side: int, first_step: int, frame_rate: float | None
) -> Iterator[GridFrame]:
    span = source if isinstance(source, VideoRange) else VideoRange(source, 0, 1e9)
    for step, jpeg in enumerate(grid_frames(Path(span.path), step_seconds, longest_side)):
        if step >= first_step and span.start_seconds <= (step + 0.5) * step_seconds < span.end_seconds:
            picture = Image.fromarray(decode_jpeg(jpeg))
            picture.thumbnail((longest_side, longest_side))
            yield GridFrame(step, np.array(picture))


def grid_frames(path: Path, step_seconds: float, short_side: int) -> Iterator[bytes]:
    """Yield, as a JPEG, the frame on show at the middle of each step."""
    with open_video(path) as video:
        steps = 0

        def shown_until(frame: av.VideoFrame, end_seconds: float) -> Iterator[bytes]:
            nonlocal steps
            jpeg = None
            while (steps + 0.5) * step_seconds < end_seconds:
                jpeg = jpeg or Clip.of(video.sample([frame], None), short_side).jpegs[0]
                steps += 1
                yield jpeg

        showing, time = None, 0.0
        for time, frame in timed_frames(video):
            if showing is not None:
                yield from shown_until(showing, time)
            showing = frame
        if showing is not None:
            yield from shown_until(showing, time + video.frame_seconds)
