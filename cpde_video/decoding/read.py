"""Evenly spaced frames from any source, by the quickest way that is right for it."""

from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

from cpde_core.errors import CpdeError
from cpde_video.decoding.frame_folder import read_frame_folder
from cpde_video.decoding.full import decode_full
from cpde_video.decoding.packets import index_packets
from cpde_video.decoding.source import MAX_SAMPLED_FRAMES, Decoder, Sample, Source, VideoRange
from cpde_video.decoding.sparse import decode_sparse
from cpde_video.decoding.video_file import open_video
from cpde_video.decoding.with_decord import decode_with_decord, suits_decord


def read_frames(
    path: str | PathLike[str] | VideoRange, count: int = 5, decoder: Decoder = "av", *, threads: int = 0
) -> np.ndarray:
    """Return `count` evenly spaced frames: uint8 [count, H, W, 3], RGB, upright and at full size.

    Args:
        path: A video file, a range of one, or a folder of extracted frames.
        count: Frame i is number ⌊(i + ½)·n / count⌋ of the n frames that a full decode gives.
        decoder: Both give the same pixels, as PyAV takes over the files that decord misreads.
        threads: For decoding; 0 uses every core.

    Raises:
        VideoError: The video cannot be read.
    """
    source = path if isinstance(path, VideoRange) else Path(path)
    return np.stack(sample_frames(source, count, decoder, threads).pixels)


def sample_by_time(source: Source, count: int, threads: int, frame_rate: float | None = None) -> Sample:
    if not isinstance(source, bytes):
        return sample_frames(source, count, "av", threads)
    with TemporaryDirectory() as folder:
        (path := Path(folder, "video")).write_bytes(source)
        return sample_frames(path, count, "av", threads)


def sample_frames(source: Path | VideoRange, count: int, decoder: Decoder, threads: int) -> Sample:
    if decoder not in get_args(Decoder):
        raise CpdeError(f"Unknown decoder {decoder!r}. Use av or decord.")
    if not 1 <= count <= MAX_SAMPLED_FRAMES:
        raise CpdeError(f"Ask for 1 to {MAX_SAMPLED_FRAMES} frames a clip, not {count}.")
    if isinstance(source, VideoRange):
        return decode_full(source, count)
    if source.is_dir():
        return read_frame_folder(source, count)
    with open_video(source) as video:
        index = index_packets(video)
        if decoder == "decord" and suits_decord(video, index):
            if sample := decode_with_decord(video, index, count, threads):
                return sample
        elif index.packets and (frames := decode_sparse(video, index.packets, count, threads)):
            return video.sample(frames, index.seconds)
    return decode_full(source, count, index.frame_count)
