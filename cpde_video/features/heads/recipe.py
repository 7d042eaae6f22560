"""The numbers by which a pretrained model's views are made and weighed."""

from typing import Literal

from pydantic import NonNegativeFloat

from cpde_core.fewshot.names import NamePriors
from cpde_core.settings import Settings

ViewName = Literal["appearance", "change", "order"]


class Weighting(Settings):
    """See `View`."""

    weight: NonNegativeFloat
    gain: NonNegativeFloat = 0.0


class Recipe(Settings):
    """It is stored with every recogniser and run, so that a later release's cannot change their answers."""

    views: dict[ViewName, Weighting]
    names: NamePriors | None = None
