"""What version 1 of the run and the recogniser took for granted, spelt out as data."""

import math

import torch
from torch import Tensor

from cpde_core.fewshot.names import NamePriors
from cpde_video.features.heads.recipe import Recipe, Weighting
from cpde_video.features.heads.statistics import WHITENED_DIRECTIONS


def head_from_version_1(state: dict[str, Tensor], channels: int) -> tuple[Recipe, dict[str, Tensor]]:
    """The recipe and the whole state of a statistics head. `state` is empty for a model without constants."""
    zeros = {"centre": (channels,), "nuisance": (WHITENED_DIRECTIONS, channels), "change_centre": (channels,)}
    state = {name: torch.zeros(shape) for name, shape in zeros.items()} | state
    # Appearance and 0.4 of change formed one unit vector, which names were compared with.
    change = 0.4**2 if state["change_centre"].any() else 0
    length = math.sqrt(1 + change)
    views = {
        "appearance": Weighting(weight=1 / length**2),
        "change": Weighting(weight=change / length**2),
        "order": Weighting(weight=0.15, gain=4),
    }
    names = NamePriors(
        view="appearance",
        true_mean=0.21 * length,
        true_spread=0.12 * length,
        false_spread=0.043 * length,
        weight=2.7 / length,
    )
    return Recipe.model_validate({"views": views, "names": names}), state
