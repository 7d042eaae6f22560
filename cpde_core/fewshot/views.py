"""An embedding is a row of named views. Each has its own kernel, and a score is their weighted sum."""

from collections.abc import Sequence

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.settings import Settings

# 64 MB of products between frames at a time.
_FLOATS_PER_CHUNK = 2**24


class View(Settings):
    """A stretch of an embedding's channels.

    Attributes:
        frames: Without it, the kernel is the inner product. With it, the channels are a matrix X of so many rows,
            and the kernel is ‖XYᵀ‖ in Frobenius' norm, which compares the directions that the rows span.
        weight: What its kernel is multiplied by while the support examples say nothing else.
        gain: How far the examples may move that weight; 0 holds it fixed. See `weighting`.
    """

    name: str
    channels: PositiveInt
    frames: PositiveInt | None = None
    weight: NonNegativeFloat = 1.0
    gain: NonNegativeFloat = 0.0

    def products(self, first: Tensor, second: Tensor) -> Tensor:
        """The kernel between all rows of [..., A, channels] and [..., B, channels]: [..., A, B]."""
        if self.frames is None:
            return first @ second.mT
        columns = second.unflatten(-1, (self.frames, -1)).flatten(-3, -2).mT
        rows_at_once = max(1, _FLOATS_PER_CHUNK // (self.frames * columns[..., 0, :].numel()))
        squares = []
        for rows in first.split(rows_at_once, -2):
            by_frame = (rows.unflatten(-1, (self.frames, -1)).flatten(-3, -2) @ columns).square()
            squares.append(by_frame.unflatten(-2, (-1, self.frames)).sum(-2).unflatten(-1, (-1, self.frames)).sum(-1))
        return torch.cat(squares, -2).clamp_min(1e-20).sqrt()

    def own_products(self, rows: Tensor) -> Tensor:
        """The kernel of each of [N, channels] with itself: [N]."""
        return self.products(rows[:, None], rows[:, None])[:, 0, 0]


Views = Sequence[View]


def split_views(embeddings: Tensor, views: Views) -> dict[str, Tensor]:
    """[..., D] → each view's own channels, by its name."""
    widths = [view.channels for view in views]
    if sum(widths) != embeddings.shape[-1]:
        raise CpdeError(f"The views have {sum(widths)} channels in all, but the embeddings {embeddings.shape[-1]}.")
    return {view.name: part for view, part in zip(views, embeddings.split(widths, -1), strict=True)}


def whole_view(embeddings: Tensor) -> Views:
    """For embeddings whose channels are all of a kind."""
    return [View(name="embedding", channels=embeddings.shape[-1])]
