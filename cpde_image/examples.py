"""Batches from a decoded image array, cropped and augmented on the training device."""

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from cpde_core.settings import Settings
from cpde_core.training.augment import Augmentation
from cpde_core.training.method import Examples
from cpde_image.data.array import ImageArray

_MEAN, _STD = 0.45 * 255, 0.225 * 255


class ImageSettings(Settings):
    """See `configs/train_image.yaml`."""

    size: int = Field(ge=16, le=1024)
    stored_size: int = Field(ge=16, le=1024)
    centre_crop: float = Field(ge=0.25, le=1)


class ImageExamples(Examples):
    def __init__(self, array: ImageArray, settings: ImageSettings, augmentation: Augmentation | None = None) -> None:
        super().__init__(array.labels)
        self.array = array
        self.settings = settings
        self.augmentation = augmentation

    @property
    def useful_workers(self) -> int:
        return 2

    def load(self, rows: list[int]) -> Tensor:
        return torch.from_numpy(self.array.pixels()[rows])

    def prepare(self, loaded: Tensor, device: torch.device, augment: bool) -> Tensor:
        """uint8 [B, H, W, 3] → normalised [B, 3, size, size]."""
        pictures = loaded.to(device, non_blocking=True).permute(0, 3, 1, 2)
        if augment and self.augmentation:
            views = self.augmentation.apply(pictures, self.settings.size)
        else:
            views = self.centre_views(pictures)
        return views.sub_(_MEAN).div_(_STD).contiguous(memory_format=torch.channels_last)

    def centre_views(self, pictures: Tensor) -> Tensor:
        """[B, 3, H, W] → float [B, 3, size, size], both in 0..255."""
        side = round(self.array.size * self.settings.centre_crop)
        margin = (self.array.size - side) // 2
        views = pictures.narrow(2, margin, side).narrow(3, margin, side).float()
        return F.interpolate(views, self.settings.size, mode="bilinear", antialias=side > self.settings.size)
