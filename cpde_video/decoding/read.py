"""Evenly spaced frames from any source."""

from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np

from cpde_core.errors import CpdeError
from cpde_core.parallel import core_count
from cpde_video.decoding.frame_folder import FrameFolder
from cpde_video.decoding.frames import Frames
from cpde_video.decoding.sampling import Sampling, sample_file
from cpde_video.decoding.source import MAX_SAMPLED_FRAMES, MAX_THREADS, Decoder, Source, VideoRange


def read_frames(
    path: str | PathLike[str] | VideoRange, count: int = 5, decoder: Decoder = "av", *, threads: int = 0
) -> np.ndarray:
    """Return `count` evenly spaced frames: uint8 [count, H, W, 3], RGB, upright and at full size.

    Damage, a file that is cut short and a range that runs past the end are logged as warnings.

    Args:
        path: A video file, a range of one, or a folder of extracted frames.
        count: Frame i is number ⌊(i + ½)·n / count⌋ of the n frames that a full decode gives.
        decoder: Both give the same pixels, as PyAV takes over the files that decord misreads.
        threads: For decoding; 0 uses every core.

    Raises:
        VideoError: The video cannot be read.
    """
    source = path if isinstance(path, VideoRange) else Path(path)
    sampling = Sampling(count, decoder=decoder, threads=threads or min(core_count(), MAX_THREADS))
    return np.stack(sample_frames(source, sampling).pixels)


def sample_frames(source: Source, sampling: Sampling) -> Frames:
    if sampling.decoder not in get_args(Decoder):
        raise CpdeError(f"Unknown decoder {sampling.decoder!r}. Use av or decord.")
    if not 1 <= sampling.count <= MAX_SAMPLED_FRAMES:
        raise CpdeError(f"Ask for 1 to {MAX_SAMPLED_FRAMES} frames a clip, not {sampling.count}.")
    if folder := FrameFolder.at(source, sampling.frame_rate):
        return folder.sample(sampling.count, sampling.is_strict)
    return sample_file(source, sampling)
