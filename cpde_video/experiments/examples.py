"""What video training is fed: frames from the store, or features that were computed once."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cpde_core.io.pictures import decode_jpeg
from cpde_core.parallel import core_count
from cpde_core.training.augment import Augmentation
from cpde_core.training.method import Examples
from cpde_video.data.store import FrameStore, StoredClip
from cpde_video.features.crop import centre_square

_MAX_WORKERS = 8

PackedClips = tuple[Tensor, list[tuple[int, ...]]]


class FeatureExamples(Examples):
    """For a frozen backbone: features [N, T, D], which cannot be augmented."""

    def __init__(self, features: Tensor, labels: Sequence[str]) -> None:
        super().__init__(labels)
        self.features = features

    def load(self, rows: list[int]) -> Tensor:
        return self.features[rows]

    def prepare(self, loaded: Tensor, device: torch.device, augment: bool) -> Tensor:
        return loaded.to(device, non_blocking=True)


class FrameExamples(Examples):
    """For end-to-end training. Workers decode the frames, and the device augments them.

    torchvision's decoding on the GPU is deprecated, and can overwrite memory that queued kernels still read
    (pytorch/vision#9606).
    """

    def __init__(self, store: FrameStore, clips: Sequence[StoredClip], size: int, augmentation: Augmentation) -> None:
        super().__init__([clip.label for clip in clips])
        # Workers get a copy of this object, and have no use for the store's long index.
        self.store = FrameStore(store.folder, store.header.model_copy(update={"clips": [], "missing": []}))
        self.digests = [clip.digest for clip in clips]
        self.size = size
        self.augmentation = augmentation

    @property
    def useful_workers(self) -> int:
        return min(_MAX_WORKERS, core_count() - 1)

    def load(self, rows: list[int]) -> PackedClips:
        """All the pixels in one tensor, which is cheap to pass between processes and to pin; and each clip's shape."""
        clips = [np.stack([decode_jpeg(jpeg) for jpeg in self.store.read(self.digests[row]).jpegs]) for row in rows]
        return torch.from_numpy(np.concatenate(clips, axis=None)), [clip.shape for clip in clips]

    def prepare(self, loaded: PackedClips, device: torch.device, augment: bool) -> Tensor:
        """Return [B, T, 3, size, size] in 0..255."""
        pixels, shapes = loaded
        parts = pixels.to(device, non_blocking=True).split([math.prod(shape) for shape in shapes])
        clips = [part.view(*shape) for part, shape in zip(parts, shapes, strict=True)]
        if not augment:
            return torch.stack([centre_square(clip, self.size) for clip in clips])
        views = [self.augmentation.apply(clip.permute(0, 3, 1, 2).flatten(0, 1)[None], self.size) for clip in clips]
        return torch.cat(views).unflatten(1, (-1, 3))
