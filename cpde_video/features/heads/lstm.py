"""CPDE's video head (Zou et al., ACM MM 2020, section 4.1)."""

from typing import Literal

import torch
from torch import Tensor, nn

from cpde_core.fewshot.views import View
from cpde_video.backbones.base import Layout
from cpde_video.features.heads.base import TemporalHead


class LstmHead(TemporalHead):
    def __init__(self, layout: Layout, units: int, readout: Literal["mean", "last"]) -> None:
        super().__init__()
        self.layout = layout
        self.lstm = nn.LSTM(layout.pooled, units, batch_first=True)
        self.readout = readout
        self.views = [View(name="state", channels=units)]

    def forward(self, features: Tensor) -> Tensor:
        states = self._states(features)
        return states.mean(1) if self.readout == "mean" else states[:, -1]

    def frame_contributions(self, features: Tensor, weights: Tensor) -> Tensor:
        by_state = self._states(features[None])[0] @ weights
        return by_state / len(by_state) if self.readout == "mean" else by_state.diff(prepend=torch.zeros(1))

    def _states(self, features: Tensor) -> Tensor:
        # Autocast runs cuDNN's LSTM in float16 even when told bfloat16, with no loss scaling to protect it.
        with torch.autocast(features.device.type, enabled=False):
            return self.lstm(self.layout.split(features).pooled.float())[0]
