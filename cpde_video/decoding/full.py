"""The sure way: decode every frame in order."""

import math
from collections.abc import Iterator
from pathlib import Path

import av

from cpde_video.decoding.source import Sample, VideoError, VideoRange, check_length, evenly_spaced
from cpde_video.decoding.video_file import VideoFile, open_video

# Containers round their timestamps, Matroska to a millisecond.
_ROUNDING_SECONDS = 6e-4


def timed_frames(video: VideoFile, from_seconds: float = 0) -> Iterator[tuple[float, av.VideoFrame]]:
    """Yield each frame with its time, beginning at or before `from_seconds`.

    A damaged tail ends the video. Damage with good frames after it is an error, as those frames may be wrong.
    """
    stream = video.stream
    origin = stream.start_time or 0
    if from_seconds and stream.time_base and video.container.format.name.startswith(("mov", "matroska")):
        # A second early, as a container may seek by decoding time rather than by showing time.
        video.container.seek(origin + int(max(0, from_seconds - 1) / stream.time_base), stream=stream)
    count, time, is_damaged = 0, -video.frame_seconds, False
    for packet in video.container.demux(stream):
        try:
            frames = stream.codec_context.decode(packet)
        except av.InvalidDataError:
            # A recording may begin with packets that depend on what was never recorded.
            is_damaged = count > 0
            continue
        if is_damaged and packet.size:
            raise VideoError(video.path, f"it is damaged after {time:.1f} s.")
        for frame in frames:
            ticks = frame.best_effort_timestamp
            stamped = -math.inf if ticks is None else video.seconds(ticks - origin)
            time = stamped if stamped > time else time + video.frame_seconds
            count += 1
            check_length(video.path, count, time)
            yield time, frame


def decode_full(source: Path | VideoRange, count: int, likely_total: int = 0) -> Sample:
    """Keep only the wanted frames. If `likely_total` proves wrong, a second pass uses the true total."""
    is_range = isinstance(source, VideoRange)
    path, start, end = (
        (Path(source.path), source.start_seconds, source.end_seconds)
        if isinstance(source, VideoRange)
        else (source, -math.inf, math.inf)
    )
    for _ in range(2):
        with open_video(path) as video:
            if is_range and not likely_total:
                likely_total = round(min(end - start, 1e9) / video.frame_seconds)
            numbers = evenly_spaced(likely_total, count)
            kept, total, first, last = {}, 0, 0.0, 0.0
            for time, frame in timed_frames(video, max(0, start)):
                if time + _ROUNDING_SECONDS >= end:
                    break
                if time + _ROUNDING_SECONDS >= start:
                    if total in numbers:
                        kept[total] = frame
                    total, first, last = total + 1, first if total else time, time
            if not total:
                raise VideoError(source, "the video has no frame there." if is_range else "no frame can be decoded.")
            if evenly_spaced(total, count) == numbers:
                return video.sample([kept[number] for number in numbers], last - first + video.frame_seconds)
        likely_total = total
    raise VideoError(source, "it changed while it was being read.")
