"""What `Clip` does to pixels, in operators that ONNX has. It has none for JPEG, whose losses the examples bear too."""

import io
import math

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

from cpde_video.decoding.clip import MAX_ELONGATION, Clip
from cpde_video.decoding.frames import Frames
from cpde_video.features.crop import picture_size

_BLOCK = 8
_TO_YCBCR = (0.299, 0.587, 0.114), (-0.168736, -0.331264, 0.5), (0.5, -0.418688, -0.081312)


class CompactForm(nn.Module):
    """`Clip.of(frames, short_side).pixels()` for uint8 [T, H, W, 3], but for rounding."""

    tables: Tensor
    cosines: Tensor
    to_ycbcr: Tensor
    to_rgb: Tensor

    def __init__(self, short_side: int) -> None:
        super().__init__()
        self.short_side = short_side
        [jpeg] = Clip.of(Frames([np.zeros((_BLOCK, _BLOCK, 3), np.uint8)])).jpegs
        tables = Image.open(io.BytesIO(jpeg)).quantization  # type: ignore[attr-defined, unused-ignore]
        self.register_buffer("tables", torch.tensor([tables[0], tables[1]]).float().view(2, _BLOCK, 1, _BLOCK))
        places = torch.arange(_BLOCK)
        self.register_buffer("cosines", F.normalize((math.pi * places[:, None] * (places + 0.5) / _BLOCK).cos()))
        self.register_buffer("to_ycbcr", torch.tensor(_TO_YCBCR).T)
        self.register_buffer("to_rgb", self.to_ycbcr.inverse())

    def forward(self, pixels: Tensor) -> Tensor:
        planes = ((self._shrunk(pixels).float() @ self.to_ycbcr).round() - torch.tensor([128, 0, 0])).permute(
            0, 3, 1, 2
        )
        height, width = planes.shape[2:]
        luma = self._quantized(planes[:, :1], self.tables[0]) + 128
        chroma = _doubled(self._quantized(_halved(planes[:, 1:]), self.tables[1]))
        planes = torch.cat([_fitted(luma, height, width), _fitted(chroma, height, width)], 1)
        return (planes.permute(0, 2, 3, 1) @ self.to_rgb).round().clamp(0, 255).to(torch.uint8)

    def _shrunk(self, pixels: Tensor) -> Tensor:
        size = picture_size(pixels).double()
        scale = (self.short_side / size.min()).minimum(MAX_ELONGATION * self.short_side / size.max()).clamp_max(1)
        width, height = (size * scale).round().clamp_min(1).long().tolist()
        torch._check(width > 0)
        torch._check(height > 0)
        return F.interpolate(pixels.permute(0, 3, 1, 2), (height, width), mode="bicubic", antialias=True).permute(
            0, 2, 3, 1
        )

    def _quantized(self, planes: Tensor, table: Tensor) -> Tensor:
        """[T, C, H, W] about 0, through the cosine transform and back. It grows to whole blocks."""
        blocks = _in_blocks(planes, _BLOCK)
        # libjpeg keeps three bits behind the point, and then rounds halves away from 0.
        steps = (8 * _transformed(blocks, self.cosines)).round() / (8 * table)
        kept = steps.sign() * (steps.abs() + 0.5).floor() * table
        return (_transformed(kept, self.cosines.T) + 0.501).floor().clamp(-128, 127).flatten(4, 5).flatten(2, 3)


def _transformed(blocks: Tensor, matrix: Tensor) -> Tensor:
    return ((blocks @ matrix.T).transpose(3, 5) @ matrix.T).transpose(3, 5)


def _in_blocks(planes: Tensor, side: int) -> Tensor:
    """[T, C, H, W] → [T, C, rows, side, columns, side]."""
    rows, columns = ((length + side - 1) // side for length in planes.shape[2:])
    return _fitted(planes, rows * side, columns * side).view(*planes.shape[:2], rows, side, columns, side)


def _fitted(planes: Tensor, height: int, width: int) -> Tensor:
    """Cut to this size, or grown to it by repeating the last row and column."""
    for axis, length in ((2, height), (3, width)):
        planes = planes.index_select(axis, torch.arange(length).clamp_max(planes.shape[axis] - 1))
    return planes


def _halved(chroma: Tensor) -> Tensor:
    """Here and in `_doubled`, libjpeg rounds halves up and down in turn."""
    sums = _in_blocks(chroma, 2).sum((3, 5))
    return ((sums + 1 + torch.arange(sums.shape[3]) % 2) / 4).floor()


def _doubled(chroma: Tensor) -> Tensor:
    smooth = F.interpolate(chroma, (2 * chroma.shape[2], 2 * chroma.shape[3]), mode="bilinear")
    return (smooth + (8 - torch.arange(smooth.shape[3]) % 2) / 16).floor()
