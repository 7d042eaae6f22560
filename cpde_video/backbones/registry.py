"""From any name of a backbone to its family and weights."""

import re
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.plugins import Target
from cpde_video.backbones.base import Backbone
from cpde_video.backbones.hub import download
from cpde_video.backbones.presets import PRESETS, preset_named
from cpde_video.backbones.siglip import Siglip
from cpde_video.backbones.timm_models import Timm
from cpde_video.backbones.vjepa2 import VJepa2
from cpde_video.backbones.weights import Weights
from cpde_video.backbones.xclip import XClip

FAMILIES: tuple[type[Backbone], ...] = (XClip, VJepa2, Siglip, Timm)


def find_backbone(name: str) -> Backbone:
    """From a preset, a folder, a family's repository on huggingface.co, or a timm model's name."""
    weights = Weights.in_folder(_folder(name))
    if "_target_" in weights.config:
        target = Target.parse({"_target_": weights.config["_target_"]}, f"{weights.folder / 'config.json'} is damaged.")
        target.check_trusted(weights.folder)
        return target.load(Backbone)(weights)
    for family in FAMILIES:
        if family.recognizes(weights.config):
            try:
                return family(weights)
            except (AttributeError, KeyError, TypeError) as error:
                raise CpdeError(f"{weights.folder / 'config.json'} is damaged or incomplete ({error}).") from error
    names = ", ".join(family.__name__ for family in FAMILIES)
    raise CpdeError(f"Going by its config.json, {weights.folder} holds none of the families that cpde knows: {names}.")


def _folder(name: str) -> Path:
    if preset := preset_named(name):
        return download(preset.repository, preset.has_text, preset.revision, preset.megabytes)
    if Path(name).is_dir():
        return Path(name)
    for family in FAMILIES:
        if family.REPOSITORIES and re.fullmatch(family.REPOSITORIES, name):
            return download(name, family.HAS_TEXT)
    if repository := Timm.repository(name):
        return download(repository, has_text=False)
    raise CpdeError(
        f"There is no model {name!r}. Give a preset ({', '.join(PRESETS)}), another size such as "
        "microsoft/xclip-base-patch16, a pretrained timm model such as resnet18.a1_in1k, "
        "or the folder of a training run or of weights."
    )
