"""A learned correction to each frame. It starts at zero, so training starts from the pretrained model."""

from torch import Tensor, nn

from cpde_video.backbones.base import Layout
from cpde_video.features.heads.recipe import Recipe
from cpde_video.features.heads.statistics import StatisticsHead

# Larger corrections overfit the training classes within two epochs.
_CORRECTION_SCALE = 1 / 8


class ResidualHead(StatisticsHead):
    def __init__(self, layout: Layout, frames: int, recipe: Recipe, units: int) -> None:
        super().__init__(layout, frames, recipe)
        output = nn.Linear(units, layout.pooled, bias=False)
        nn.init.zeros_(output.weight)
        self.correction = nn.Sequential(nn.Linear(layout.pooled, units, bias=False), nn.GELU(), output)

    def frame_vectors(self, pooled: Tensor) -> Tensor:
        frames = super().frame_vectors(pooled)
        # The layers' initial weights expect channels of about unit size.
        return frames + _CORRECTION_SCALE * self.correction(frames.shape[-1] ** 0.5 * frames)
