"""Temporal heads: from frame features [B, T, D] to one embedding a clip."""

from abc import ABC, abstractmethod
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from cpde_core.fewshot.views import View
from cpde_core.settings import Settings

_CHANGE_WEIGHT = 0.4
# Slopes far below this are noise from a still scene, and must not be scaled up to unit length.
_STILL_SLOPE = 0.05
# Larger corrections overfit the training classes within two epochs.
_CORRECTION_SCALE = 1 / 8
WHITENED_DIRECTIONS = 96


class TemporalSettings(Settings):
    """See `configs/train_video.yaml`."""

    kind: Literal["mean", "statistics", "lstm", "residual"]
    units: int = Field(default=512, ge=1, le=16384)
    readout: Literal["mean", "last"] = "mean"


class TemporalHead(nn.Module, ABC):
    # How many of the last channels describe the order of the frames.
    order_channels = 0
    views: list[View] | None = None

    @abstractmethod
    def shares(self, features: Tensor) -> Tensor:
        """Each frame's share of the embedding, [B, T, channels]. Explanations rest on their sum being exact."""

    def forward(self, features: Tensor) -> Tensor:
        return self.shares(features).sum(1)

    def frame_vectors(self, features: Tensor) -> Tensor:
        """Single frames, in the form in which they compare best."""
        return features

    def primitives(self, embeddings: Tensor) -> Tensor:
        """What CPDE's classifier is trained on."""
        return embeddings

    def primitive_of(self, channel: int, value: float) -> int | None:
        """Which of the `primitives` a channel of the embedding with this value stands for."""
        return channel

    def describe(self, channel: int) -> str:
        return f"channel {channel}"


class MeanHead(TemporalHead):
    """The untrained backbone, as papers report it."""

    def shares(self, features: Tensor) -> Tensor:
        return features / features.shape[1]


class LstmHead(TemporalHead):
    """CPDE's video head (Zou et al., ACM MM 2020, section 4.1)."""

    def __init__(self, channels: int, settings: TemporalSettings) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, settings.units, batch_first=True)
        self.readout = settings.readout

    def shares(self, features: Tensor) -> Tensor:
        states = self.lstm(features)[0]
        if self.readout == "mean":
            return states / states.shape[1]
        return states.diff(dim=1, prepend=torch.zeros_like(states[:, :1]))


class StatisticsHead(TemporalHead):
    """Three views of each channel: its mean (looks), its mean absolute step (change) and its slope (order).

    Frames are first centred, and shrunk along the directions in which clips of one class differ most.
    Looks and change form one unit vector, and order another.
    """

    centre: Tensor
    nuisance: Tensor
    change_centre: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.order_channels = channels
        self.views = [View(name="appearance", channels=2 * channels), View(name="order", channels=channels)]
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("nuisance", torch.zeros(WHITENED_DIRECTIONS, channels))
        self.register_buffer("change_centre", torch.zeros(channels))

    def whiten(self, vectors: Tensor) -> Tensor:
        """Take away a share of each nuisance direction: the square of its length."""
        return vectors - vectors @ self.nuisance.T @ self.nuisance

    def frame_vectors(self, features: Tensor) -> Tensor:
        return self.whiten(F.normalize(features, dim=-1) - self.centre)

    def shares(self, features: Tensor) -> Tensor:
        frames = self.frame_vectors(features)
        count = frames.shape[1]
        # Each step is shared by the two frames that it lies between.
        steps = F.pad(frames.diff(dim=1).abs(), (0, 0, 1, 1))
        change = (steps[:, 1:] + steps[:, :-1]) / (2 * max(1, count - 1)) - self.change_centre / count
        # Without its centre, change is nearly the same for all clips.
        change_weight = _CHANGE_WEIGHT * self.change_centre.any()
        time = torch.linspace(-1, 1, count, device=frames.device)[:, None]
        slope = time * (frames - frames.mean(1, keepdim=True))
        looks_and_change = self._unit_sum(
            torch.cat([self._unit_sum(frames), change_weight * self._unit_sum(change)], 2)
        )
        return torch.cat([looks_and_change, self._unit_sum(slope, _STILL_SLOPE)], 2)

    def _unit_sum(self, shares: Tensor, floor: float = 1e-6) -> Tensor:
        """Scale shares [B, T, C] so that their sum over frames has unit length."""
        length = (shares.sum(1, keepdim=True).square().sum(2, keepdim=True) + floor**2).sqrt()
        # Outside training, gradients serve heatmaps, and should trace the same sum as the shares do.
        return shares / (length if self.training else length.detach())

    def name_vectors(self, text_features: Tensor) -> Tensor:
        """Centred text features [classes, D], as unit vectors beside the looks and change of clips."""
        return F.pad(F.normalize(self.whiten(text_features)), (0, self.order_channels))

    def primitives(self, embeddings: Tensor) -> Tensor:
        """abs(W) and ER suit activations that are never negative, so each sign of the looks is its own."""
        looks = embeddings[:, : self.order_channels]
        return torch.cat([looks, -looks], 1).relu()

    def primitive_of(self, channel: int, value: float) -> int | None:
        return channel + self.order_channels * (value < 0) if channel < self.order_channels else None

    def describe(self, channel: int) -> str:
        view, number = divmod(channel, self.order_channels)
        return f"{('looks', 'change', 'order')[view]} of channel {number}"


class ResidualHead(StatisticsHead):
    """Adds a learned correction to each frame. It starts at zero, so training starts from the preset."""

    def __init__(self, channels: int, settings: TemporalSettings) -> None:
        super().__init__(channels)
        output = nn.Linear(settings.units, channels, bias=False)
        nn.init.zeros_(output.weight)
        self.correction = nn.Sequential(nn.Linear(channels, settings.units, bias=False), nn.GELU(), output)

    def frame_vectors(self, features: Tensor) -> Tensor:
        frames = super().frame_vectors(features)
        # The layers' initial weights expect channels of about unit size.
        return frames + _CORRECTION_SCALE * self.correction(frames.shape[-1] ** 0.5 * frames)


def build_head(settings: TemporalSettings, channels: int) -> TemporalHead:
    match settings.kind:
        case "mean":
            return MeanHead()
        case "statistics":
            return StatisticsHead(channels)
        case "lstm":
            return LstmHead(channels, settings)
        case "residual":
            return ResidualHead(channels, settings)
