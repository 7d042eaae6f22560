"""What version 1 of the run and the recogniser took for granted, spelt out as data."""

import math

import torch
from torch import Tensor

from cpde_core.fewshot.names import NamePriors
from cpde_core.fewshot.views import Weighting
from cpde_video.features.heads.recipe import Recipe


def head_from_version_1(state: dict[str, Tensor], channels: int, frames: int) -> tuple[Recipe, dict[str, Tensor]]:
    """The recipe and the state of a statistics head. `state` is empty for a model without constants."""
    # Appearance and 0.4 of change formed one unit vector, which names were compared with.
    change = 0.4**2 if "change_centre" in state and state["change_centre"].any() else 0
    length = math.sqrt(1 + change)
    names = NamePriors(
        true_mean=0.21 * length,
        true_spread=0.12 * length,
        false_spread=0.043 * length,
        weight=2.7 / length,
        baseline=0.105 * length,
    )
    recipe = Recipe(
        views={
            "appearance": Weighting(weight=1 / length**2),
            "change": Weighting(weight=change / length**2),
            "order": Weighting(weight=0.15, gain=4, rule="contrast"),
        },
        order_terms=1,
        order_floor=0.05 / float(torch.linspace(-1, 1, frames).norm()),
        names=names,
    )
    return recipe, {"scale": torch.ones(channels), "moved_scale": torch.ones(0)} | state
