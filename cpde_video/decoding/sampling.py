"""A few frames of a video file: by the quick way where its packets can be trusted, and otherwise by the sure way."""

import bisect
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import av
import numpy as np

from cpde_video.decoding.choice import Choice, Schedule, by_number
from cpde_video.decoding.decode import ROUNDING_SECONDS, Decoding
from cpde_video.decoding.faults import Stretch, span_of
from cpde_video.decoding.frames import Frames
from cpde_video.decoding.index import PacketIndex, index_packets
from cpde_video.decoding.packets import Playback, TimedPacket
from cpde_video.decoding.rgb import Converter
from cpde_video.decoding.source import Decoder, Source, VideoError, VideoRange, content_of
from cpde_video.decoding.sparse import needed_packets
from cpde_video.decoding.video_file import open_video
from cpde_video.decoding.with_decord import decode_with_decord, suits_decord

# Frames between a lost one and the next key frame are the decoder's guesses.
_MAX_GUESSED_SHARE = 1 / 3


@dataclass(frozen=True)
class Sampling:
    """How frames are taken from a clip."""

    count: int
    choose: Choice = by_number
    decoder: Decoder = "av"
    threads: int = 1
    is_strict: bool = False  # refuse a clip that goes on after a packet that cannot be decoded
    frame_rate: float | None = None  # for sources that state none


def sample_file(source: Source, sampling: Sampling) -> Frames:
    with open_video(content_of(source), sampling.frame_rate) as video:
        playback = Playback(video, span_of(source))
        index = index_packets(playback)
        if video.format == "jpeg_pipe" and playback.clock.end <= video.frame_seconds:
            raise VideoError(source, "it is a still picture, not a video.")
        numbers = sampling.choose(index.schedule, sampling.count) if len(index.schedule.times) else []
        if index.is_regular and (frames := _sample_quickly(playback, index, numbers, sampling)):
            playback.faults.report()
            return frames
    # The second pass knows the true frames.
    for _ in range(2):
        frames, numbers = _sample_surely(source, numbers, sampling)
        if frames:
            return frames
    raise VideoError(source, "it changed while it was being read.")


def _sample_quickly(playback: Playback, index: PacketIndex, numbers: list[int], sampling: Sampling) -> Frames | None:
    """Decode only what the chosen frames depend on. None if anything is not as the index promised."""
    video, times = playback.video, index.schedule.times[numbers].tolist()
    if sampling.decoder == "decord" and suits_decord(playback, index):
        pixels = decode_with_decord(video, len(index.schedule.times), numbers, sampling.threads)
        if pixels is not None:
            return Frames(pixels, index.schedule.seconds, float(video.stream.sample_aspect_ratio or 1), times)
    if index.packets is not None:
        found = decode_sparse(playback, index.packets, times, sampling.threads)
    else:
        with open_video(video.source, sampling.frame_rate) as again:
            replay = Playback(again, Stretch(times[0], times[-1] + video.frame_seconds))
            found = decode_sparse(replay, replay.packets(), times, sampling.threads)
    return _convert(playback, index.schedule, numbers, found) if found else None


def decode_sparse(
    playback: Playback, packets: Iterable[TimedPacket], times: list[float], threads: int
) -> list[av.VideoFrame] | None:
    moments = [*(time + ROUNDING_SECONDS / 10 for time in times), math.inf]
    needed = needed_packets(playback.video, packets, lambda time: moments[bisect.bisect_left(moments, time)])
    found = {time: frame for time, frame in Decoding(playback, threads).frames(needed) if time in times}
    return [found[time] for time in times] if len(found) == len(set(times)) and not playback.faults.damage else None


def _sample_surely(source: Source, guess: list[int], sampling: Sampling) -> tuple[Frames | None, list[int]]:
    """Decode every frame of the stretch, and keep the guessed ones. Return the numbers that prove right, too."""
    with open_video(content_of(source), sampling.frame_rate) as video:
        playback = Playback(video, span_of(source))
        start, end = playback.span
        # Threads lose frames around damage.
        decoding, kept = Decoding(playback, 1), {}
        times: list[float] = []
        needed = needed_packets(video, playback.packets(), lambda time: max(time, start) if time < end else math.inf)
        for time, frame in decoding.frames(needed):
            if time <= start + ROUNDING_SECONDS:
                times = []
            times.append(time)
            if len(times) - 1 in guess:
                kept[len(times) - 1] = frame
        schedule = Schedule.of(playback, times)
        if not len(schedule.times):
            raise VideoError(source, playback.why_empty())
        _check_losses(source, decoding, schedule, sampling.is_strict)
        offset = times.index(schedule.times[0])
        numbers = sampling.choose(schedule, sampling.count)
        places = [number + offset for number in numbers]
        if not kept.keys() >= set(places):
            return None, places
        playback.faults.report()
        return _convert(playback, schedule, numbers, [kept[place] for place in places]), places


def _check_losses(source: Source, decoding: Decoding, schedule: Schedule, is_strict: bool) -> None:
    if (loss := decoding.first_loss) is None:
        return
    if is_strict:
        raise VideoError(source, f"it is damaged after {loss:.1f} s.")
    is_beyond_repair = decoding.last_key <= loss and np.mean(schedule.times > loss) > _MAX_GUESSED_SHARE
    if is_beyond_repair and not isinstance(source, VideoRange):
        raise VideoError(
            source, f"it is damaged after {loss:.1f} s, and all later frames build on the damage. Use a range of it."
        )


def _convert(playback: Playback, schedule: Schedule, numbers: list[int], frames: Sequence[av.VideoFrame]) -> Frames:
    converter = Converter(playback)
    pixels = {number: converter.convert(frame) for number, frame in dict(zip(numbers, frames, strict=True)).items()}
    times = schedule.times[numbers].tolist()
    return Frames([pixels[number] for number in numbers], schedule.seconds, converter.pixel_aspect, times)
