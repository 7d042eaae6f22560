"""An embedding is a row of named views. Each has its own kernel, and a score is their weighted sum."""

from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.settings import Settings

# 64 MB of products between rows at a time.
_FLOATS_PER_CHUNK = 2**24


class Weighting(Settings):
    """How much a view counts.

    Attributes:
        weight: What its kernel is multiplied by while the support examples say nothing else.
        gain: How far the examples may move that weight, by `rule`; 0 holds it fixed. See `weighting`.
    """

    weight: NonNegativeFloat = 1.0
    gain: NonNegativeFloat = 0.0
    rule: Literal["d_prime", "contrast"] = "d_prime"


class View(Weighting):
    """A stretch of an embedding's channels.

    Its kernel is the inner product. With `rows`, the channels are a matrix X of so many rows, and the kernel is
    ‖XYᵀ‖ in Frobenius' norm, which compares the directions that the rows span.
    """

    name: str
    channels: PositiveInt
    rows: PositiveInt | None = None

    def products(self, first: Tensor, second: Tensor) -> Tensor:
        """The kernel between all rows of [..., A, channels] and [..., B, channels]: [..., A, B]."""
        if self.rows is None:
            return first @ second.mT
        columns = second.unflatten(-1, (self.rows, -1)).flatten(-3, -2).mT
        at_once = max(1, _FLOATS_PER_CHUNK // (self.rows * columns[..., 0, :].numel()))
        squares = []
        for chunk in first.split(at_once, -2):
            by_row = (chunk.unflatten(-1, (self.rows, -1)).flatten(-3, -2) @ columns).square()
            squares.append(by_row.unflatten(-2, (-1, self.rows)).sum(-2).unflatten(-1, (-1, self.rows)).sum(-1))
        return torch.cat(squares, -2).clamp_min(1e-20).sqrt()

    def own_products(self, embeddings: Tensor) -> Tensor:
        """The kernel of each of [N, channels] with itself: [N]."""
        return self.products(embeddings[:, None], embeddings[:, None])[:, 0, 0]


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
