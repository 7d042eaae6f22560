"""Frames as a backbone takes them."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def centre_square(frames: np.ndarray | Tensor, size: int) -> Tensor:
    """uint8 [T, H, W, 3] → the largest square in the middle, [T, 3, size, size] in 0..255."""
    pixels = torch.as_tensor(frames).permute(0, 3, 1, 2)
    height, width = pixels.shape[-2:]
    side = min(height, width)
    square = pixels.narrow(2, (height - side) // 2, side).narrow(3, (width - side) // 2, side)
    # Only the CPU resizes bytes, and there it is several times quicker.
    resized = F.interpolate(square.float() if square.is_cuda else square, size, mode="bicubic", antialias=True)
    return resized.clamp(0, 255)
