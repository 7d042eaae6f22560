"""CPDE for images (Zou et al., ACM MM 2020): a backbone, and the heads that give the terms of the total loss."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from cpde_core.cpde.head import HeadSettings, PrimitiveHead
from cpde_core.settings import Settings
from cpde_core.training.method import Method
from cpde_image.cpde.rotation_loss import RotationHead, RotationSettings
from cpde_image.cpde.split_loss import SplitHead, SplitSettings


class CpdeSettings(Settings):
    """See `configs/method/cpde.yaml`."""

    name: Literal["cpde"]
    head: HeadSettings
    split: SplitSettings
    rotation: RotationSettings
    self_supervised_share: float = Field(gt=0, le=1)


class CpdeMethod(Method):
    def __init__(self, backbone: nn.Module, channels: int, classes: int, settings: CpdeSettings) -> None:
        super().__init__()
        self.settings = settings
        self.backbone = backbone
        self.head = PrimitiveHead(channels, classes, settings.head)
        self.split = SplitHead(channels, settings.split) if settings.split.weight else None
        self.rotation = RotationHead(channels) if settings.rotation.weight else None

    def embed(self, inputs: Tensor) -> Tensor:
        return self.backbone(inputs.contiguous(memory_format=torch.channels_last)).mean((2, 3))

    def forward(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        count = math.ceil(len(inputs) * self.settings.self_supervised_share)
        if self.rotation:
            rotated, turns = self.rotation.rotate(inputs[:count])
            features, rotated_features = self.embed(torch.cat([inputs, rotated])).split([len(inputs), count])
            terms = self.head(features, labels) | {"rotation": self.rotation(rotated_features, turns)}
        else:
            features = self.embed(inputs)
            terms = self.head(features, labels)
        if self.split:
            with _running_statistics_kept(self.backbone):
                terms["split"] = self.split(self.embed(self.split.tiles(inputs[-count:])))
        return features, terms

    def loss_weights(self, epoch: int) -> dict[str, float]:
        extra = {"split": self.settings.split.weight, "rotation": self.settings.rotation.weight}
        return self.head.loss_weights(epoch) | extra


@contextmanager
def _running_statistics_kept(network: nn.Module) -> Iterator[None]:
    """Evaluation sees whole images, so tiles must not shift the batch norms' running statistics."""
    momenta = {norm: norm.momentum for norm in network.modules() if isinstance(norm, nn.BatchNorm2d)}
    for norm in momenta:
        norm.momentum = 0.0
    try:
        yield
    finally:
        for norm, momentum in momenta.items():
            norm.momentum = momentum
