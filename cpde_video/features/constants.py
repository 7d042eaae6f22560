"""Constants that ship with each preset, fitted by `benchmarks/fit_presets.py`.

They belong to the weights, so a local copy of a preset's weights gets them too.
"""

from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from cpde_core.io.formats import Header
from cpde_core.io.tensor_files import load_tensors, save_tensors, under
from cpde_video.backbones.presets import Preset
from cpde_video.features.encoder import FrameEncoder
from cpde_video.features.heads.recipe import Recipe

FOLDER = Path(__file__).with_name("presets")


class ConstantsHeader(Header):
    FORMAT = "cpde constants file"
    VERSION = 2

    recipe: Recipe


@dataclass(frozen=True)
class Constants:
    recipe: Recipe
    head_state: dict[str, Tensor]  # what is absent keeps the head's neutral value
    text_centre: Tensor | None = None

    def save(self, preset: Preset) -> None:
        tensors = {f"head.{name}": value for name, value in self.head_state.items()}
        tensors |= {} if self.text_centre is None else {"text_centre": self.text_centre}
        save_tensors(FOLDER / f"{preset.name}.safetensors", ConstantsHeader(recipe=self.recipe), tensors)


def load_constants(encoder: FrameEncoder) -> Constants:
    """The preset's, or for any other backbone the defaults."""
    if encoder.preset is None:
        return Constants(Recipe(), {})
    header, tensors = load_tensors(FOLDER / f"{encoder.preset.name}.safetensors", ConstantsHeader)
    return Constants(header.recipe, under("head.", tensors), tensors.get("text_centre"))
