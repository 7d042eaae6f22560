"""Clips in any form into frame features, with decoders that are kept between calls."""

from collections.abc import Generator, Sequence
from typing import Any

from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.frames import Frames
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import VideoError
from cpde_video.features.inputs import as_file, sample_frames
from cpde_video.features.model import VideoModel


def read_frames_for(model: VideoModel, decoders: Decoders, clip: Any) -> Frames:
    """The model's number of whole frames. A video that its region misses is a bad file like any other."""
    file = as_file(clip)
    frames = sample_frames(clip if file is None else file, model.preprocessing.frames, decoders)
    try:
        model.preprocessing.watched(frames)
    except CpdeError as error:
        raise VideoError("the frames" if file is None else file, str(error)) from error
    return frames


def read_features(
    model: VideoModel, decoders: Decoders, clips: Sequence[Any], cached: bool = False
) -> Generator[tuple[Clip, Tensor] | VideoError, None, None]:
    """Each clip in its compact form with its features [T, D], or its error."""

    def read(clip: Any) -> Clip:
        return model.preprocessing.shrink(read_frames_for(model, decoders, clip))

    return model.encode(clips, read, cached)
