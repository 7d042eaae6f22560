"""From a head's settings to the head."""

from typing import Literal

from pydantic import Field

from cpde_core.settings import Settings
from cpde_video.backbones.base import Layout
from cpde_video.features.heads.base import TemporalHead
from cpde_video.features.heads.lstm import LstmHead
from cpde_video.features.heads.mean import MeanHead
from cpde_video.features.heads.recipe import Recipe
from cpde_video.features.heads.residual import ResidualHead
from cpde_video.features.heads.statistics import StatisticsHead


class TemporalSettings(Settings):
    """See `configs/train_video.yaml`."""

    kind: Literal["mean", "statistics", "lstm", "residual"]
    units: int = Field(default=512, ge=1, le=16384)
    readout: Literal["mean", "last"] = "mean"

    @property
    def has_views(self) -> bool:
        """Whether the head takes a `Recipe`."""
        return self.kind in ("statistics", "residual")


def build_head(settings: TemporalSettings, layout: Layout, frames: int, recipe: Recipe | None) -> TemporalHead:
    match settings.kind:
        case "mean":
            return MeanHead(layout)
        case "lstm":
            return LstmHead(layout, settings.units, settings.readout)
        case "statistics" if recipe:
            return StatisticsHead(layout, frames, recipe)
        case "residual" if recipe:
            return ResidualHead(layout, frames, recipe, settings.units)
    raise ValueError(f"The {settings.kind} head needs a recipe.")
