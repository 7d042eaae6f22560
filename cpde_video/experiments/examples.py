"""What video training is fed: frames from the store, or features that were computed once."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cpde_core.io.pictures import decode_jpeg
from cpde_core.parallel import batched, core_count
from cpde_core.training.augment import Augmentation
from cpde_core.training.method import Examples
from cpde_video.data.store import FrameStore, StoredClip
from cpde_video.features.crop import centre_square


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
    """For end-to-end training. A batch travels as JPEG bytes, and is decoded and augmented on the device."""

    def __init__(self, store: FrameStore, clips: Sequence[StoredClip], size: int, augmentation: Augmentation) -> None:
        super().__init__([clip.label for clip in clips])
        # Workers get a copy of this object, and have no use for the store's long index.
        self.store = FrameStore(store.folder, store.header.model_copy(update={"clips": [], "missing": []}))
        self.digests = [clip.digest for clip in clips]
        self.size = size
        self.augmentation = augmentation

    @property
    def useful_workers(self) -> int:
        return min(4, core_count() // 2)

    def load(self, rows: list[int]) -> tuple[Tensor, list[int]]:
        """All the JPEGs in one tensor, which is cheap to pass between processes and to pin; and their lengths."""
        jpegs = list(itertools.chain.from_iterable(self.store.read(self.digests[row]).jpegs for row in rows))
        return torch.frombuffer(bytearray().join(jpegs), dtype=torch.uint8), list(map(len, jpegs))

    def prepare(self, loaded: tuple[Tensor, list[int]], device: torch.device, augment: bool) -> Tensor:
        """Return [B, T, 3, size, size] in 0..255."""
        data, lengths = loaded
        frames = _decode(list(data.split(lengths)), device)
        clips = map(torch.stack, batched(frames, self.store.header.frames))
        if not augment:
            return torch.stack([centre_square(clip.permute(0, 2, 3, 1), self.size) for clip in clips])
        views = [self.augmentation.apply(clip.flatten(0, 1)[None], self.size) for clip in clips]
        return torch.cat(views).unflatten(1, (-1, 3))


def _decode(jpegs: list[Tensor], device: torch.device) -> list[Tensor]:
    """Each becomes uint8 [3, H, W]."""
    if device.type == "cuda":
        from torchvision.io import ImageReadMode
        from torchvision.io import decode_jpeg as decode_on_gpu

        return decode_on_gpu(jpegs, ImageReadMode.RGB, device)
    return [torch.from_numpy(np.array(decode_jpeg(jpeg.numpy().tobytes()))).permute(2, 0, 1) for jpeg in jpegs]
