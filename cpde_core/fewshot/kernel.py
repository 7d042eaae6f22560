"""Inner products are all that the classifiers need, so their cost ignores the embedding's width."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from cpde_core.fewshot.views import View

TINY = 1e-12
# 600 MB, which holds miniImageNet's 12,000 test images.
_LARGEST_GRAM = 150_000_000


@dataclass(frozen=True)
class Kernel:
    """E episodes of S support and Q query embeddings."""

    support: Tensor  # [E, S, S]
    query: Tensor  # [E, Q, S]
    query_norms: Tensor  # [E, Q]

    @classmethod
    def weighted_sum(cls, kernels: Sequence["Kernel"], weights: Tensor) -> "Kernel":
        """Of one kernel for each column of `weights` [E, views]."""
        pairs = list(zip(kernels, weights.T[..., None], strict=True))
        return cls(
            _sum([weight[..., None] * kernel.support for kernel, weight in pairs]),
            _sum([weight[..., None] * kernel.query for kernel, weight in pairs]),
            _sum([weight * kernel.query_norms.square() for kernel, weight in pairs]).sqrt(),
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
    """Gives one view's kernel for any rows of its `embeddings` [N, channels]."""

    def __init__(self, view: View, embeddings: Tensor, expected_products: int) -> None:
        self.view = view
        self.embeddings = embeddings
        self.norms = view.own_products(embeddings).sqrt()
        is_worthwhile = is_gram_worthwhile(len(embeddings), expected_products)
        self.gram = view.products(embeddings, embeddings) if is_worthwhile else None

    def kernel(self, support: Tensor, query: Tensor) -> Kernel:
        """From row numbers [E, S] and [E, Q]."""
        if self.gram is None:
            columns = self.embeddings[support]
            blocks = [self.view.products(rows, columns) for rows in (columns, self.embeddings[query])]
        else:
            blocks = [self.gram.take(rows[:, :, None] * len(self.gram) + support[:, None]) for rows in (support, query)]
        return Kernel(blocks[0], blocks[1], self.norms[query])


def is_gram_worthwhile(count: int, expected_pairs: int) -> bool:
    """One large product is several times quicker, pair for pair, than many small ones."""
    return count**2 <= min(4 * expected_pairs, _LARGEST_GRAM)


def _sum(terms: list[Tensor]) -> Tensor:
    return sum(terms[1:], terms[0])
