"""Constants that ship with each preset, fitted by `benchmarks/fit_presets.py`.

They belong to the weights, so a local copy of a preset's weights gets them too.
"""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from cpde_core.io.formats import Header
from cpde_core.io.tensor_files import load_tensors, under
from cpde_video.backbones.presets import Preset
from cpde_video.features.encoder import FrameEncoder
from cpde_video.features.heads.recipe import Recipe
from cpde_video.features.version_1 import head_from_version_1


class ConstantsHeader(Header):
    FORMAT = "cpde constants file"
    VERSION = 1

    weights_sha256: str


@dataclass(frozen=True)
class Constants:
    recipe: Recipe
    head_state: dict[str, Tensor]
    text_centre: Tensor


def constants_path(preset: Preset) -> Path:
    return Path(__file__).parent / "presets" / f"{preset.name}.safetensors"


def load_constants(encoder: FrameEncoder) -> Constants:
    preset, channels = encoder.preset, encoder.backbone.channels
    tensors = (
        load_tensors(constants_path(preset), ConstantsHeader)[1] if preset and constants_path(preset).exists() else {}
    )
    return Constants(
        *head_from_version_1(under("head.", tensors), channels), tensors.get("text_centre", torch.zeros(()))
    )
