"""The split loss, for primitive discovery: equation 3 of CPDE (Zou et al., ACM MM 2020)."""

import itertools
import math

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from cpde_core.errors import CpdeError
from cpde_core.settings import Settings


class SplitSettings(Settings):
    weight: NonNegativeFloat
    rows: int = Field(ge=1, le=4)
    columns: int = Field(ge=1, le=4)
    permutations: int = Field(ge=2, le=1000)


def distant_permutations(tiles: int, count: int) -> Tensor:
    """[count, tiles]: each next one is as far as can be, by Hamming distance, from the nearest so far."""
    if count > math.factorial(tiles):
        raise CpdeError(f"{tiles} tiles have only {math.factorial(tiles)} permutations. Lower split.permutations.")
    if tiles <= 8:
        candidates = torch.tensor(list(itertools.permutations(range(tiles))))
    else:
        candidates = torch.rand(50_000, tiles, generator=torch.Generator().manual_seed(0)).argsort(1)
    chosen, nearest = [], torch.full((len(candidates),), tiles + 1)
    for _ in range(count):
        chosen.append(candidates[nearest.argmax()])
        nearest = nearest.minimum((candidates != chosen[-1]).sum(1))
    return torch.stack(chosen)


class SplitHead(nn.Module):
    """Tells, from the features of an image's tiles, in which order they were put."""

    permutations: Tensor

    def __init__(self, channels: int, settings: SplitSettings) -> None:
        super().__init__()
        self.rows, self.columns = settings.rows, settings.columns
        self.register_buffer("permutations", distant_permutations(self.rows * self.columns, settings.permutations))
        self.classifier = nn.Linear(self.rows * self.columns * channels, settings.permutations)

    def tiles(self, images: Tensor) -> Tensor:
        """[B, 3, H, W] → [B × tiles, 3, h, w], row by row, to go through the backbone as one batch."""
        height, width = images.shape[2] // self.rows, images.shape[3] // self.columns
        grid = images.unfold(2, height, height).unfold(3, width, width)[:, :, : self.rows, : self.columns]
        return grid.permute(0, 2, 3, 4, 5, 1).flatten(0, 2).permute(0, 3, 1, 2)

    def forward(self, tile_features: Tensor) -> Tensor:
        """Equation 3, from features [B × tiles, D]."""
        features = tile_features.unflatten(0, (-1, self.rows * self.columns))
        orders = torch.randint(len(self.permutations), (len(features),), device=features.device)
        permuted = features.take_along_dim(self.permutations[orders, :, None], 1)
        return F.cross_entropy(self.classifier(permuted.flatten(1)), orders)
