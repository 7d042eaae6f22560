"""Whatever a caller holds, files or frames in memory, as clips for a model."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.reports.progress import progress
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.pool import reading_clips
from cpde_video.decoding.source import Sample, VideoError, VideoRange, evenly_spaced
from cpde_video.features.model import ModelSettings, VideoModel

# The mapping is a pytorchvideo clip, with its frames under "video".
ClipInput = str | PathLike[str] | VideoRange | np.ndarray | Tensor | Mapping[str, Any]


def as_inputs(inputs: ClipInput | Sequence[ClipInput]) -> list[Any]:
    """One clip becomes a list of one."""
    is_one = getattr(inputs, "ndim", None) == 4 or isinstance(inputs, str | PathLike | VideoRange | Mapping)
    return [inputs] if is_one else list(inputs)  # type: ignore[arg-type]


@contextmanager
def reading_inputs(inputs: Sequence[ClipInput], settings: ModelSettings) -> Iterator[Iterator[Clip | VideoError]]:
    sources = [Path(each) if isinstance(each, str | PathLike) else each for each in inputs]
    files = [source for source in sources if isinstance(source, Path | VideoRange)]
    with reading_clips(files, settings.frames, short_side=settings.short_side) as decoded:
        yield (
            next(decoded) if isinstance(source, Path | VideoRange) else _from_memory(source, settings)
            for source in sources
        )


def input_features(model: VideoModel, inputs: Sequence[ClipInput]) -> Iterator[Tensor | VideoError]:
    """Each input's frame features [T, D], or its error. Decoding goes on while the backbone works."""
    with reading_inputs(inputs, model.settings) as clips:
        for clip, features in encode_readable(model, clips, len(inputs), cached=False):
            yield clip if isinstance(clip, VideoError) else features


def encode_readable(
    model: VideoModel, clips: Iterator[Clip | VideoError], count: int, cached: bool
) -> Iterator[tuple[Clip | VideoError, Tensor]]:
    """Pair each clip with its features, and each error with an empty tensor."""
    to_encode, to_report = itertools.tee(clips)
    features = model.encoder.encode((clip for clip in to_encode if isinstance(clip, Clip)), count, cached)
    with closing(features):
        for clip in progress(to_report, "Embedding", "clips", total=count, disable=count == 1):
            yield clip, next(features) if isinstance(clip, Clip) else torch.empty(0)


def _from_memory(frames: Any, settings: ModelSettings) -> Clip:
    video = frames.get("video") if isinstance(frames, Mapping) else frames
    if not isinstance(video, np.ndarray | Tensor) or video.ndim != 4 or 0 in video.shape:
        raise CpdeError("Give a path, a pytorchvideo clip with frames, or frames as an array [T, H, W, 3].")
    is_bytes = video.dtype in (np.uint8, torch.uint8)
    if video.shape[3] == 3:
        time, order = 0, (0, 1, 2, 3)
    elif video.shape[0] == 3 and (video.shape[1] != 3 or not is_bytes):
        time, order = 1, (1, 2, 3, 0)  # pytorchvideo
    elif video.shape[1] == 3:
        time, order = 0, (0, 2, 3, 1)  # torchcodec and torchvision
    else:
        raise CpdeError(f"Frames must be RGB, as [T, H, W, 3], [3, T, H, W] or [T, 3, H, W], not {list(video.shape)}.")
    numbers = evenly_spaced(video.shape[time], settings.frames)
    chosen = torch.as_tensor(video[:, numbers] if time else video[numbers]).detach().cpu().permute(order)
    if not is_bytes:
        if not 0 <= chosen.min() <= chosen.max() <= 255:
            raise CpdeError("Frames must hold values from 0 to 255, or from 0 to 1. Do not normalise them.")
        chosen = (chosen.float() * (255 if chosen.max() <= 1 else 1)).round().byte()
    return Clip.of(Sample(list(chosen.contiguous().numpy())), settings.short_side)
