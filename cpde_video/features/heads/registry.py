"""From a head's settings to the head."""

from typing import Any, ClassVar, Literal

from pydantic import Field, model_validator

from cpde_core.plugins import Target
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


class OwnHead(Target):
    """A subclass of `TemporalHead`, which is given the backbone's `Layout` and the other keys."""

    has_views: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _without_our_keys(cls, values: Any) -> Any:
        return {key: value for key, value in dict(values).items() if key not in ("kind", "readout")}


Temporal = TemporalSettings | OwnHead


def build_head(settings: Temporal, layout: Layout, frames: int, recipe: Recipe | None) -> TemporalHead:
    if isinstance(settings, OwnHead):
        return settings.load(TemporalHead)(layout, **settings.arguments)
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
