"""Random crop, flip and brightness for a whole batch, on whichever device holds it."""

import math

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from cpde_core.settings import Settings

_LOG_ASPECT_RANGE = math.log(4 / 3)


class Augmentation(Settings):
    smallest_area: float = Field(gt=0, le=1)
    flip: bool
    brightness: float = Field(ge=0, lt=1)

    def apply(self, pictures: Tensor, size: int) -> Tensor:
        """[B, C, H, W] → float [B, C, size, size], both in 0..255.

        A clip is one picture with all its frames' channels, so that its frames are treated alike.
        A crop's area is a share of the picture's largest square.
        """
        count, _, height, width = pictures.shape
        # Drawn on the CPU, so that nothing waits for the GPU.
        area, aspect, x, y, flip, brightness = torch.rand(6, count)
        area = self.smallest_area + (1 - self.smallest_area) * area
        aspect = torch.exp((2 * aspect - 1) * _LOG_ASPECT_RANGE)
        across, down = min(1, height / width), min(1, width / height)
        across_crop = (across * (area * aspect).sqrt()).clamp(max=1)
        down_crop = (down * (area / aspect).sqrt()).clamp(max=1)
        mirror = torch.where(flip < 0.5, -1.0, 1.0) if self.flip else 1.0
        zero = torch.zeros(count)
        x_row = across_crop * mirror, zero, (1 - across_crop) * (2 * x - 1)
        y_row = zero, down_crop, (1 - down_crop) * (2 * y - 1)
        gain = 1 + self.brightness * (2 * brightness - 1)
        transform = torch.stack([*x_row, *y_row, gain], dim=1).to(pictures.device, non_blocking=True)
        with torch.autocast(pictures.device.type, enabled=False):
            grid = F.affine_grid(transform[:, :6].view(-1, 2, 3), [count, 1, size, size], align_corners=False)
            crops = F.grid_sample(pictures.float(), grid, padding_mode="border", align_corners=False)
        return crops.mul_(transform[:, 6, None, None, None]).clamp_(max=255)
