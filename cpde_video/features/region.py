"""The part of the frame that a recogniser watches, such as one cage or one bed."""

import math
from typing import Any, Self

from pydantic import NonNegativeFloat, PositiveFloat

from cpde_core.errors import CpdeError
from cpde_core.settings import Settings

Box = tuple[int, int, int, int]  # left, top, right, bottom

_MIN_SIDE = 8


class Region(Settings):
    """In pixels of the upright picture, from its top left; or in shares of it, if no number is over 1."""

    x: NonNegativeFloat
    y: NonNegativeFloat
    width: PositiveFloat
    height: PositiveFloat
    # The size of the picture that it was drawn on. It is scaled to other sizes of that shape.
    drawn_on: tuple[PositiveFloat, PositiveFloat] | None = None

    @classmethod
    def of(cls, numbers: Any) -> Self:
        """From `"X,Y,W,H"` or four numbers."""
        try:
            values = numbers.replace(",", " ").split() if isinstance(numbers, str) else numbers
            return cls.model_validate(dict(zip(("x", "y", "width", "height"), values, strict=True)))
        except (TypeError, ValueError) as error:
            raise CpdeError(f"A region is X,Y,W,H in pixels, such as 100,50,320,240, not {numbers!r}.") from error

    def __str__(self) -> str:
        return ",".join(f"{number:g}" for number in (self.x, self.y, self.width, self.height))

    def box(self, width: int, height: int, pixel_aspect: float = 1) -> Box:
        """Where it lies in a stored picture of this size."""
        across, down = 1 / pixel_aspect, 1.0
        if max(self.x, self.y, self.width, self.height) <= 1:
            across, down = width, height
        elif self.drawn_on and math.isclose(
            self.drawn_on[0] / self.drawn_on[1], width * pixel_aspect / height, rel_tol=0.02
        ):
            across, down = width / self.drawn_on[0], height / self.drawn_on[1]
        left, top = round(across * self.x), round(down * self.y)
        right, bottom = (
            min(round(across * (self.x + self.width)), width),
            min(round(down * (self.y + self.height)), height),
        )
        if min(right - left, bottom - top) < _MIN_SIDE:
            raise CpdeError(f"the region {self} holds next to nothing of its {width}×{height} pixels.")
        return left, top, right, bottom
