"""Inner products are all that the classifiers need, so their cost ignores the embedding's width."""

from dataclasses import dataclass

import torch
from torch import Tensor

TINY = 1e-12
# 600 MB, which holds miniImageNet's 12,000 test images.
_LARGEST_GRAM = 150_000_000


@dataclass(frozen=True)
class Kernel:
    """E episodes of S support and Q query embeddings."""

    support: Tensor  # [E, S, S]
    query: Tensor  # [E, Q, S]
    query_norms: Tensor  # [E, Q]

    def plus(self, other: "Kernel", weight: Tensor) -> "Kernel":
        """The kernel after appending the other's channels, with their products scaled by `weight` [E]."""
        return Kernel(
            self.support + weight[:, None, None] * other.support,
            self.query + weight[:, None, None] * other.query,
            (self.query_norms.square() + weight[:, None] * other.query_norms.square()).sqrt(),
        )

    def cosines(self) -> "Kernel":
        """The kernel of the L2-normalised embeddings."""
        norms = self.support.diagonal(dim1=1, dim2=2).sqrt().clamp_min(TINY)
        return Kernel(
            self.support / norms[:, :, None] / norms[:, None],
            self.query / self.query_norms[..., None].clamp_min(TINY) / norms[:, None],
            torch.ones_like(self.query_norms),
        )


class InnerProducts:
    """Gives the kernel of any rows of `embeddings` [N, D]."""

    def __init__(self, embeddings: Tensor, expected_products: int) -> None:
        self.embeddings = embeddings
        # A score's gradient then treats the norm as fixed, which makes the score a sum over channels.
        self.norms = embeddings.detach().norm(dim=1)
        # One large product is several times quicker, pair for pair, than many small ones.
        is_worthwhile = len(embeddings) ** 2 <= min(4 * expected_products, _LARGEST_GRAM)
        self.gram = embeddings @ embeddings.T if is_worthwhile else None

    def kernel(self, support: Tensor, query: Tensor) -> Kernel:
        """From row numbers [E, S] and [E, Q]."""
        if self.gram is None:
            columns = self.embeddings[support]
            return Kernel(columns @ columns.mT, self.embeddings[query] @ columns.mT, self.norms[query])
        gram, stride = self.gram, len(self.gram)
        support_block, query_block = (
            gram.take(rows[:, :, None] * stride + support[:, None]) for rows in (support, query)
        )
        return Kernel(support_block, query_block, self.norms[query])
