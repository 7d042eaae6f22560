"""The head of pretrained models: a few statistics over time, each a view of its own."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.fewshot.views import View
from cpde_video.features.heads.base import TemporalHead
from cpde_video.features.heads.recipe import Recipe

WHITENED_DIRECTIONS = 96
# Slopes far below this are noise from a still scene, and must not be scaled up to unit length.
_STILL_SLOPE = 0.05


class StatisticsHead(TemporalHead):
    centre: Tensor
    nuisance: Tensor
    change_centre: Tensor

    def __init__(self, channels: int, frames: int, recipe: Recipe) -> None:
        super().__init__()
        self.channels = channels
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("nuisance", torch.zeros(WHITENED_DIRECTIONS, channels))
        self.register_buffer("change_centre", torch.zeros(channels))
        self.recipe = recipe
        self.views = [View(name=name, channels=channels, **each.model_dump()) for name, each in recipe.views.items()]

    def whiten(self, vectors: Tensor) -> Tensor:
        """Take away a share of each nuisance direction: the square of its length."""
        return vectors - vectors @ self.nuisance.T @ self.nuisance

    def frame_vectors(self, features: Tensor) -> Tensor:
        return self.whiten(F.normalize(features, dim=-1) - self.centre)

    def shares(self, features: Tensor) -> dict[str, Tensor]:
        frames = self.frame_vectors(features)
        count = frames.shape[1]
        # Each step is shared by the two frames that it lies between.
        steps = F.pad(frames.diff(dim=1).abs(), (0, 0, 1, 1))
        change = (steps[:, 1:] + steps[:, :-1]) / (2 * max(1, count - 1)) - self.change_centre / count
        time = torch.linspace(-1, 1, count, device=frames.device)[:, None]
        slope = time * (frames - frames.mean(1, keepdim=True))
        return {
            "appearance": self._unit_sum(frames),
            "change": self._unit_sum(change),
            "order": self._unit_sum(slope, _STILL_SLOPE),
        }

    def _unit_sum(self, shares: Tensor, floor: float = 1e-6) -> Tensor:
        """Scale shares [B, T, C] so that their sum over frames has unit length."""
        length = (shares.sum(1, keepdim=True).square().sum(2, keepdim=True) + floor**2).sqrt()
        # Outside training, gradients serve heatmaps, and should trace the same sum as the shares do.
        return shares / (length if self.training else length.detach())

    def name_vectors(self, text_features: Tensor) -> Tensor:
        """Centred text features [classes, D], as unit vectors beside the appearance of clips."""
        return F.normalize(self.whiten(text_features))

    def primitives(self, embeddings: Tensor) -> Tensor:
        """abs(W) and ER suit activations that are never negative, so each sign of the appearance is its own."""
        appearance = embeddings[:, : self.channels]
        return torch.cat([appearance, -appearance], 1).relu()

    def primitive_of(self, view: str, channel: int, value: float) -> int | None:
        return channel + self.channels * (value < 0) if view == "appearance" else None
