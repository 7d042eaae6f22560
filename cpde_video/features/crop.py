"""The part of each frame that a backbone sees."""

import torch
import torch.nn.functional as F
from torch import Tensor


def centre_box(pixels: Tensor) -> Tensor:
    """The largest square in the middle of [T, H, W, 3], for each frame: [T, 4] as left, top, right, bottom."""
    count, height, width, _ = pixels.shape
    side = min(height, width)
    left, top = (width - side) // 2, (height - side) // 2
    return torch.tensor([left, top, left + side, top + side]).expand(count, 4)


def motion_boxes(pixels: Tensor) -> Tensor:
    return centre_box(pixels)


def cut_out(pixels: Tensor, boxes: Tensor) -> Tensor:
    """[T, H, W, 3] → [T, h, w, 3], for boxes of one size."""
    corners = zip(pixels, boxes.tolist(), strict=True)
    return torch.stack([frame[top:bottom, left:right] for frame, (left, top, right, bottom) in corners])


def resize(pixels: Tensor, size: int) -> Tensor:
    """uint8 [T, H, W, 3] → [T, 3, size, size] in 0..255."""
    frames = pixels.permute(0, 3, 1, 2)
    # Only the CPU resizes bytes, and there it is several times quicker.
    return F.interpolate(frames.float() if frames.is_cuda else frames, size, mode="bicubic", antialias=True).clamp(
        0, 255
    )


def brighten(frames: Tensor) -> Tensor:
    return frames


def centre_square(pixels: Tensor, size: int) -> Tensor:
    """The papers' crop: uint8 [T, H, W, 3] → [T, 3, size, size] in 0..255."""
    return resize(cut_out(pixels, centre_box(pixels)), size)
