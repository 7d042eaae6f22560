"""An image model's settings, and the method that they describe."""

import torch
from pydantic import Field

from cpde_core.io.tensor_files import load_weights
from cpde_core.settings import Settings
from cpde_core.training.runs import Run
from cpde_image.backbones import BackboneSettings, build_backbone
from cpde_image.corl.method import CorlMethod, CorlSettings
from cpde_image.cpde.method import CpdeMethod, CpdeSettings
from cpde_image.examples import ImageSettings


class ModelSettings(Settings):
    image: ImageSettings
    network: BackboneSettings
    method: CpdeSettings | CorlSettings = Field(discriminator="name")


def build_method(settings: ModelSettings, classes: int) -> CpdeMethod | CorlMethod:
    backbone = build_backbone(settings.network)
    with torch.no_grad():
        _, channels, height, width = backbone.eval()(torch.zeros(1, 3, settings.image.size, settings.image.size)).shape
    if isinstance(settings.method, CorlSettings):
        return CorlMethod(backbone, channels, height * width, classes, settings.method).train()
    return CpdeMethod(backbone, channels, classes, settings.method).train()


def load_method(run: Run, device: torch.device) -> CpdeMethod | CorlMethod:
    method = build_method(run.setting("model", ModelSettings), len(run.header.classes))
    load_weights(method, run.load_weights(), run.folder)
    return method.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
