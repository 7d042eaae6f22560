"""The untrained backbone, as papers report it."""

from torch import Tensor

from cpde_core.fewshot.views import View
from cpde_video.backbones.base import Layout
from cpde_video.features.heads.base import TemporalHead


class MeanHead(TemporalHead):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        self.views = [View(name="appearance", channels=layout.pooled)]

    def forward(self, features: Tensor) -> Tensor:
        return self.layout.split(features).pooled.mean(1)

    def frame_contributions(self, features: Tensor, weights: Tensor) -> Tensor:
        return self.layout.split(features).pooled @ weights / len(features)
