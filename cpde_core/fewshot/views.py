"""An embedding is a row of named views. Each has its own kernel, and a score is their weighted sum."""

from collections.abc import Sequence

from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.settings import Settings


class View(Settings):
    """A stretch of an embedding's channels.

    Attributes:
        weight: What its kernel is multiplied by while the support examples say nothing else.
        gain: How far the examples may move that weight; 0 holds it fixed. See `weighting`.
    """

    name: str
    channels: PositiveInt
    weight: NonNegativeFloat = 1.0
    gain: NonNegativeFloat = 0.0


Views = Sequence[View]


def split_views(embeddings: Tensor, views: Views) -> dict[str, Tensor]:
    """[..., D] → each view's own channels, by its name."""
    widths = [view.channels for view in views]
    if sum(widths) != embeddings.shape[-1]:
        raise CpdeError(f"The views have {sum(widths)} channels in all, but the embeddings {embeddings.shape[-1]}.")
    return {view.name: part for view, part in zip(views, embeddings.split(widths, -1), strict=True)}
