"""The part of the frames that a backbone sees. Boxes are tensors of left, top, right and bottom, in pixels."""

import torch
import torch.nn.functional as F
from torch import Tensor

# Motion is looked for on a grid of this side.
_GRID = 128
# The box leaves out this share of the change at each edge, and is then enlarged.
_TAIL, _MARGIN = 0.04, 1.3
# It is never smaller than both this share of the short side and so many pixels.
_MIN_SHARE, _MIN_PIXELS = 0.6, 224
MAX_GAIN = 6


def centre_box(pixels: Tensor) -> Tensor:
    """The largest square in the middle of [T, H, W, 3]."""
    height, width = pixels.shape[1:3]
    side = min(height, width)
    left, top = (width - side) // 2, (height - side) // 2
    return torch.tensor([left, top, left + side, top + side])


def motion_box(pixels: Tensor) -> Tensor:
    """A square around what moves in uint8 [T, H, W, 3], as far as it fits. If nothing moves, the whole frame."""
    size = torch.tensor([pixels.shape[2], pixels.shape[1]]).float()
    mass = _moving_cells(pixels)
    shares = torch.stack([mass.sum(0), mass.sum(1)]).cumsum(1) / (mass.sum() + 1e-6)
    low, high = (shares < _TAIL).sum(1) / _GRID * size, ((shares < 1 - _TAIL).sum(1) + 1) / _GRID * size
    side = (_MARGIN * (high - low).max()).maximum((_MIN_SHARE * size.min()).clamp_max(_MIN_PIXELS)).minimum(size)
    side = size.lerp(side, (mass.mean() / 0.0003 - 1).clamp(0, 1))
    start = ((low + high - side) / 2).clamp_min(0).minimum(size - side)
    return torch.cat([start, start + side]).round().long()


def cut_out(pixels: Tensor, box: Tensor) -> Tensor:
    """[T, H, W, 3] → [T, h, w, 3]."""
    left, top, right, bottom = box.tolist()
    return pixels[:, top:bottom, left:right]


def resize(pixels: Tensor, size: int, mode: str = "bilinear") -> Tensor:
    """uint8 [T, H, W, 3] → [T, 3, size, size] in 0..255, squeezed if need be."""
    frames = pixels.permute(0, 3, 1, 2)
    # Only the CPU resizes bytes, and there it is several times quicker.
    return F.interpolate(frames.float() if frames.is_cuda else frames, size, mode=mode, antialias=True).clamp(0, 255)


def brighten(frames: Tensor) -> Tensor:
    """One gain for all of [T, 3, H, W], which lifts the brightest hundredth of a dark clip to 80% of white."""
    levels = frames.float()
    blocks = F.avg_pool2d(levels, 8).amax(1).flatten()
    bright = blocks.topk(len(blocks) // 100 + 1).values[-1]
    return (levels * (0.8 * 255 / bright).clamp(1, MAX_GAIN)).clamp_max(255)


def centre_square(pixels: Tensor, size: int) -> Tensor:
    """The papers' crop: uint8 [T, H, W, 3] → [T, 3, size, size] in 0..255."""
    return resize(cut_out(pixels, centre_box(pixels)), size, "bicubic")


def _moving_cells(pixels: Tensor) -> Tensor:
    """[grid, grid]: from 0 where nothing changes over the frames, to 1."""
    cells = _GRID**2
    grey = F.avg_pool2d(resize(pixels, 2 * _GRID).float(), 2).mean(1).flatten(1)
    # The root lets change in the shadows count, and dividing by each frame's median gain cancels flicker.
    levels = 16 * (grey + 4).sqrt()
    levels = levels / (levels / levels.mean(0)).sort(1).values[:, cells // 2, None]
    change = (levels - levels.mean(0)).square().mean(0).sqrt()
    ranked = change.sort().values
    noise, peak = ranked[cells // 4], ranked[-cells // 500]
    mask = (change / (2 * noise + 0.1 * peak + 1) - 1).clamp(0, 1).view(1, _GRID, _GRID)
    # Specks count for little, and so do the top and bottom eighths, where clocks are burnt in.
    row_weights = F.pad(torch.ones(_GRID * 3 // 4), (_GRID // 8, _GRID // 8), value=0.1)
    return (mask * F.avg_pool2d(mask, 9, 1, 4))[0] * row_weights[:, None]
