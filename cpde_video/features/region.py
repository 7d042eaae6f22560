"""The part of the frame that a recogniser watches, such as one cage or one bed."""

from typing import Any, Self

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.settings import Settings

Box = tuple[int, int, int, int]  # left, top, right, bottom

_MIN_SIDE = 8
# Two pictures have one shape if their aspect ratios are this alike.
_MIN_LIKENESS = 0.98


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
        left, top, right, bottom = self.corners(torch.tensor([width, height]), pixel_aspect).tolist()
        if min(right - left, bottom - top) < _MIN_SIDE:
            raise CpdeError(f"the region {self} holds next to nothing of its {width}×{height} pixels.")
        return left, top, right, bottom

    def corners(self, size: Tensor, pixel_aspect: float = 1) -> Tensor:
        """`box` without its check, from a width and height. It can be traced."""
        size = size.double()
        scale = size.new_tensor([1 / pixel_aspect, 1])
        if max(self.x, self.y, self.width, self.height) <= 1:
            scale = size
        elif self.drawn_on:
            scaled = size / size.new_tensor(self.drawn_on)
            shown = scaled / scale
            scale = torch.where(shown.min() >= _MIN_LIKENESS * shown.max(), scaled, scale)
        corners = scale * size.new_tensor([[self.x, self.y], [self.x + self.width, self.y + self.height]])
        return corners.round().minimum(size).flatten().long()
