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


def picture_size(pixels: Tensor) -> Tensor:
    """The width and height of [T, H, W, 3]. As a tensor, they stay variable in an exported graph."""
    return torch.tensor([pixels.shape[2], pixels.shape[1]])


def whole_box(pixels: Tensor) -> Tensor:
    return F.pad(picture_size(pixels), (2, 0))


def centre_box(pixels: Tensor) -> Tensor:
    """The largest square in the middle of [T, H, W, 3]."""
    size = picture_size(pixels)
    start = (size - size.min()) // 2
    return torch.cat([start, start + size.min()])


def motion_box(pixels: Tensor) -> Tensor:
    """A square around what moves in uint8 [T, H, W, 3], as far as it fits. If nothing moves, the whole frame."""
    size = picture_size(pixels).float()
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
    cut = pixels[:, top:bottom, left:right]
    # The tracer cannot see this for itself. Elsewhere the check would only import SymPy, which is slow.
    if torch.compiler.is_exporting():
        torch._check(cut.shape[1] > 0)
        torch._check(cut.shape[2] > 0)
    return cut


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
    # The mean of each 2 × 2 pixels' colours. A matrix product is several times quicker at it than pooling.
    row_pairs = resize(pixels, 2 * _GRID).permute(0, 2, 3, 1).float().unflatten(1, (_GRID, 2)).sum(2)
    grey = (row_pairs.reshape(-1, 6) @ torch.ones(6, 1)).view(-1, cells) / 12
    # The root lets change in the shadows count, and dividing by each frame's median gain cancels flicker.
    levels = 16 * (grey + 4).sqrt()
    levels = levels / _ranked(levels / levels.mean(0), cells // 2)
    change = (levels - levels.mean(0)).square().mean(0).sqrt()
    noise, peak = _ranked(change, cells // 4), -_ranked(-change, cells // 500)
    mask = (change / (2 * noise + 0.1 * peak + 1) - 1).clamp(0, 1).view(1, _GRID, _GRID)
    # Specks count for little, and so do the top and bottom eighths, where clocks are burnt in.
    row_weights = F.pad(torch.ones(_GRID * 3 // 4), (_GRID // 8, _GRID // 8), value=0.1)
    return (mask * F.avg_pool2d(mask, 9, 1, 4))[0] * row_weights[:, None]


def _ranked(values: Tensor, place: int) -> Tensor:
    """`values.sort().values[..., place, None]`, without the sorting."""
    return values.topk(place + 1, largest=False, sorted=False).values.amax(-1, keepdim=True)
