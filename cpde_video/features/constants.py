"""Constants that ship with each preset, fitted by `benchmarks/fit_presets.py`.

They belong to the weights, so a local copy of a preset's weights gets them too.
"""

from pathlib import Path

from torch import Tensor

from cpde_core.io.formats import Header
from cpde_core.io.tensor_files import load_tensors
from cpde_video.backbones.weights import PRESETS, Weights


class ConstantsHeader(Header):
    FORMAT = "cpde constants file"
    VERSION = 1

    weights_sha256: str


def constants_path(preset: str) -> Path:
    return Path(__file__).parent / "presets" / f"{preset}.safetensors"


def load_constants(preset: str) -> dict[str, Tensor]:
    return load_tensors(constants_path(preset), ConstantsHeader)[1]


def fitted_preset(weights: Weights) -> str | None:
    """The preset whose constants were fitted to these very weights."""
    for preset in PRESETS:
        path = constants_path(preset)
        if path.exists() and load_tensors(path, ConstantsHeader)[0].weights_sha256 == weights.sha256:
            return preset
    return None
