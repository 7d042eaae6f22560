"""How much each view counts. One that helps some tasks harms others, so the support examples decide."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from cpde_core.fewshot.views import Views

# How much closer two examples of one class usually are than two of different classes, as a share of the
# room between the latter and a perfect match; and how many measured pairs that belief is worth.
_USUAL_SEPARATION = 0.22
_PRIOR_PAIRS = 3


@dataclass(frozen=True)
class Separation:
    """How well a kernel tells the support classes apart, for each of E episodes."""

    between: Tensor  # the mean product of examples of different classes
    excess: Tensor  # how much higher it is within classes, at least 0
    pairs: float  # the number of pairs within classes

    @classmethod
    def of(cls, products: Tensor, one_hot: Tensor) -> "Separation":
        """From products [E, S, S] and one-hot classes [S, way]."""
        same_class = ((products @ one_hot) * one_hot).sum((1, 2))
        same_count, count = float(one_hot.sum(0).square().sum()), len(one_hot)
        between = (products.sum((1, 2)) - same_class) / max(1, count**2 - same_count)
        within = (same_class - products.diagonal(dim1=1, dim2=2).sum(1)) / max(1, same_count - count)
        return cls(between, (within - between).clamp_min(0), (same_count - count) / 2)

    @property
    def room(self) -> Tensor:
        """Small where all examples look alike, as with one camera or features that are not centred."""
        return (1 - self.between).clamp(1e-3, 1)

    def believed_excess(self, usual: float = _USUAL_SEPARATION) -> Tensor:
        """The excess, drawn towards the usual one while there are few pairs."""
        return (self.pairs * self.excess + _PRIOR_PAIRS * usual * self.room) / (self.pairs + _PRIOR_PAIRS)


@torch.no_grad()
def view_weights(views: Views, products: Sequence[Tensor], one_hot: Tensor) -> Tensor:
    """[E, views], from each view's products [E, S, S] of the support examples.

    As in linear discriminant analysis, a view with a `gain` counts by its signal over its noise, relative to the
    same for the fixed views together: high where it separates the classes and they do not.
    """
    weights = torch.tensor([view.weight for view in views]).repeat(len(products[0]), 1)
    if any(view.gain for view in views):
        fixed = [view.weight * each for view, each in zip(views, products, strict=True) if not view.gain]
        main = Separation.of(torch.stack(fixed).sum(0), one_hot)
        main_signal = main.believed_excess()
        main_ratio = (main.room - main_signal).clamp_min(0) / (main_signal / main.room)
        for number, view in enumerate(views):
            if view.gain:
                usual = view.weight * _USUAL_SEPARATION / view.gain
                signal = Separation.of(products[number], one_hot).believed_excess(usual)
                weights[:, number] = view.gain * signal / (1 - signal).clamp_min(0.05) * main_ratio
    return weights
