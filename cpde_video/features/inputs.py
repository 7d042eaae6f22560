"""Whatever a caller holds, files or pictures in memory, as frames."""

from collections.abc import Iterable, Mapping, Sequence
from io import IOBase
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_video.decoding.frames import Frames
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import Source, VideoRange, evenly_spaced

Picture = Image.Image | np.ndarray | Tensor
# Bytes are a video file's content. The mapping is a pytorchvideo clip, with its frames under "video".
ClipInput = (
    str | PathLike[str] | VideoRange | bytes | BinaryIO | np.ndarray | Tensor | Sequence[Picture] | Mapping[str, Any]
)
Clips = ClipInput | Iterable[ClipInput]

_FORMS = "a path, a VideoRange, a file's bytes, an array [T, H, W, 3], a list of pictures or a pytorchvideo clip"


def as_inputs(clips: Clips) -> list[Any]:
    """One clip becomes a list of one."""
    is_whole = isinstance(clips, str | bytes | bytearray | memoryview | IOBase | Mapping)
    if is_whole or not isinstance(clips, Iterable) or getattr(clips, "ndim", 5) != 5:
        return [clips]
    items = list(clips)
    return [items] if items and _is_picture(items[0]) else items


def as_file(clip: Any) -> Source | None:
    """What a decoder takes, or None for pictures in memory."""
    if isinstance(clip, str | PathLike):
        return Path(clip)
    content = clip.read() if isinstance(clip, IOBase) else clip
    if isinstance(content, bytes | bytearray | memoryview):
        return bytes(content)
    return clip if isinstance(clip, VideoRange) else None


def sample_frames(clip: Any, count: int, decoders: Decoders) -> Frames:
    if (file := as_file(clip)) is not None:
        return decoders.sample(file, count)
    video = clip.get("video") if isinstance(clip, Mapping) else clip
    if isinstance(video, Sequence) and video and all(map(_is_picture, video)):
        pictures = [as_pixels(video[number]) for number in evenly_spaced(len(video), count)]
        if len({picture.shape for picture in pictures}) > 1:
            raise CpdeError("The frames of a clip must all have one size.")
        return Frames(pictures)
    if not isinstance(video, np.ndarray | Tensor) or video.ndim != 4 or 0 in video.shape:
        found = f"an array {list(video.shape)}" if isinstance(video, np.ndarray | Tensor) else type(video).__name__
        raise CpdeError(f"A clip is {_FORMS}, not {found}.")
    return Frames(list(_as_bytes(_sample_array(video, count))))


def as_pixels(picture: Picture) -> np.ndarray:
    """One frame, as uint8 [H, W, 3]."""
    if isinstance(picture, Image.Image):
        return np.asarray(ImageOps.exif_transpose(picture).convert("RGB"))
    if not _is_picture(picture) or 0 in picture.shape or 3 not in (picture.shape[0], picture.shape[2]):
        found = list(picture.shape) if hasattr(picture, "shape") else type(picture).__name__
        raise CpdeError(f"A frame is a PIL image, or RGB as [H, W, 3] or [3, H, W], not {found}.")
    array = _as_array(picture)
    return _as_bytes(array if array.shape[2] == 3 else array.transpose(1, 2, 0))


def _is_picture(item: object) -> bool:
    return isinstance(item, Image.Image) or (isinstance(item, np.ndarray | Tensor) and item.ndim == 3)


def _sample_array(video: Any, count: int) -> np.ndarray:
    """[count, H, W, 3]."""
    if video.shape[3] == 3:
        time, order = 0, (0, 1, 2, 3)
    elif video.shape[0] == 3 and (video.shape[1] != 3 or video.dtype not in (np.uint8, torch.uint8)):
        time, order = 1, (1, 2, 3, 0)  # pytorchvideo
    elif video.shape[1] == 3:
        time, order = 0, (0, 2, 3, 1)  # torchcodec and torchvision
    else:
        raise CpdeError(f"Frames must be RGB, as [T, H, W, 3], [3, T, H, W] or [T, 3, H, W], not {list(video.shape)}.")
    numbers = evenly_spaced(video.shape[time], count)
    return _as_array(video[:, numbers] if time else video[numbers]).transpose(order)


def _as_array(values: np.ndarray | Tensor) -> np.ndarray:
    if isinstance(values, np.ndarray):
        return values
    return (values.float() if values.is_floating_point() else values).numpy(force=True)


def _as_bytes(values: np.ndarray) -> np.ndarray:
    if values.dtype != np.uint8:
        if values.dtype.kind not in "fiu" or not 0 <= values.min() <= values.max() <= 255:
            raise CpdeError("Frames must hold values from 0 to 255, or from 0 to 1. Do not normalise them.")
        values = (values * (255 if values.max() <= 1 else 1)).round()
    return np.ascontiguousarray(values, np.uint8)
