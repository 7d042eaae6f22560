"""CPDE's video head (Zou et al., ACM MM 2020, section 4.1)."""

from typing import Literal

import torch
from torch import Tensor, nn

from cpde_core.fewshot.views import View
from cpde_video.features.heads.base import TemporalHead


class LstmHead(TemporalHead):
    def __init__(self, channels: int, units: int, readout: Literal["mean", "last"]) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, units, batch_first=True)
        self.readout = readout
        self.views = [View(name="state", channels=units)]

    def shares(self, features: Tensor) -> dict[str, Tensor]:
        # Autocast runs cuDNN's LSTM in float16 even when told bfloat16, with no loss scaling to protect it.
        with torch.autocast(features.device.type, enabled=False):
            states = self.lstm(features.float())[0]
        if self.readout == "mean":
            return {"state": states / states.shape[1]}
        return {"state": states.diff(dim=1, prepend=torch.zeros_like(states[:, :1]))}
