"""The numbers by which a pretrained model's views are made, weighed and calibrated."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from cpde_core.fewshot.calibration import CalibrationPriors
from cpde_core.fewshot.names import NamePriors
from cpde_core.fewshot.views import Weighting
from cpde_core.settings import Settings

ViewName = Literal["appearance", "change", "dynamics", "order", "rise", "motion"]


class Recipe(Settings):
    """It is stored with every recogniser and run, so that a later release's cannot change their answers.

    The defaults serve a backbone to which nothing was fitted.

    Attributes:
        unit_frames: Whether each frame's pooled features are first scaled to unit length.
        order_terms: How many polynomials of time describe order. The first is the slope.
        dynamics_floor, order_floor: Variation far below these is noise from a still scene. The usual is about 1.
    """

    views: dict[ViewName, Weighting] = {  # noqa: RUF012
        "appearance": Weighting(weight=1.0, gain=1),
        "dynamics": Weighting(weight=3.0, gain=1),
        "order": Weighting(weight=1.0, gain=1),
        "motion": Weighting(weight=0),
    }
    unit_frames: bool = True
    order_terms: int = Field(default=3, ge=1, le=16)
    dynamics_floor: NonNegativeFloat = 0.3
    order_floor: PositiveFloat = 0.15
    names: NamePriors | None = None
    calibration: CalibrationPriors = CalibrationPriors()
