"""The rotation loss: section 3.4 of CPDE (Zou et al., ACM MM 2020), after Gidaris et al. (ICCV 2019)."""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from cpde_core.settings import Settings


class RotationSettings(Settings):
    weight: NonNegativeFloat


class RotationHead(nn.Module):
    """Tells by how many quarter turns an image was rotated."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(channels, 4)

    @staticmethod
    def rotate(images: Tensor) -> tuple[Tensor, Tensor]:
        """Turn each quarter of a shuffled batch by one angle. Returns the images and their quarter turns."""
        quarters = images.tensor_split(4)
        turns = [torch.full((len(part),), turn, device=images.device) for turn, part in enumerate(quarters)]
        return torch.cat([part.rot90(turn, (2, 3)) for turn, part in enumerate(quarters)]), torch.cat(turns)

    def forward(self, features: Tensor, turns: Tensor) -> Tensor:
        return F.cross_entropy(self.classifier(features), turns)
