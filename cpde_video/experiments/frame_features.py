"""A store's frame features, for methods that are written outside cpde."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import torch
from torch import Tensor

from cpde_core.io.splits import Split
from cpde_video.data.store import FrameStore
from cpde_video.experiments.stored_features import stored_features
from cpde_video.features.factory import Pooling, load_model


@dataclass(frozen=True)
class FrameFeatures:
    frames: Tensor  # float32 [clips, T, channels]
    labels: list[str]
    groups: list[str]  # each clip's source video
    names: list[str]


def frame_features(
    store: str | PathLike[str],
    model: str | Path,
    split: Split = "test",
    *,
    pooling: Pooling = "statistics",
    device: str = "auto",
) -> FrameFeatures:
    """The vectors that `classifier=otam` matches, in the order in which `evaluate-video` draws episodes from them.

    With `pooling="mean"` they are the backbone's own, on the papers' crop.
    """
    opened = FrameStore.open(Path(store))
    clips = opened.clips(split)
    loaded = load_model(model, device, pooling=pooling, **opened.header.model_dump(include={"frames", "short_side"}))
    return FrameFeatures(
        torch.stack([loaded.frame_vectors(features) for features in stored_features(loaded, opened, clips)]),
        [clip.label for clip in clips],
        [clip.group or clip.digest for clip in clips],
        [clip.name for clip in clips],
    )
