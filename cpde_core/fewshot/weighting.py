"""How much each view counts. One that helps some tasks harms others, so the support examples decide."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from cpde_core.fewshot.views import View, Views

# The number of pairs within classes at which their evidence is half believed.
_PRIOR_PAIRS = 10
MAX_D_PRIME = 5
# For the `contrast` rule: the usual excess as a share of the room, and how many pairs that belief is worth.
_USUAL_EXCESS, _CONTRAST_PRIOR_PAIRS = 0.22, 3


@dataclass(frozen=True)
class Separation:
    """How well a kernel tells the support classes apart, for each of E episodes."""

    between: Tensor  # the mean product of examples of different classes
    excess: Tensor  # how much higher it is within classes, at least 0
    spread: Tensor  # the standard deviation of products about those two means
    pairs: float  # the number of pairs within classes

    @classmethod
    def of(cls, products: Tensor, one_hot: Tensor) -> "Separation":
        """From products [E, S, S] and classes [S, way]."""
        count, own = len(one_hot), products.diagonal(dim1=1, dim2=2)
        same_count = float(one_hot.sum(0).square().sum())
        within_count, between_count = same_count - count, count**2 - same_count
        same_class = ((products @ one_hot) * one_hot).sum((1, 2))
        between = (products.sum((1, 2)) - same_class) / max(1, between_count)
        within = (same_class - own.sum(1)) / max(1, within_count)
        squares = (products - between[:, None, None]).square().sum((1, 2)) - (own - between[:, None]).square().sum(1)
        variance = (squares - within_count * (within - between).square()) / max(1, count**2 - count)
        return cls(between, (within - between).clamp_min(0), variance.clamp_min(0).sqrt(), within_count / 2)

    @property
    def room(self) -> Tensor:
        """Small where all examples look alike, as with one camera or features that are not centred."""
        return (1 - self.between).clamp(1e-3, 1)


@torch.no_grad()
def view_weights(views: Views, products: Sequence[Tensor], one_hot: Tensor) -> Tensor:
    """[E, views], from each view's products [E, S, S] of the support examples."""
    weights = torch.tensor([view.weight for view in views]).repeat(len(products[0]), 1)
    for number, view in enumerate(views):
        if view.gain and view.rule == "contrast":
            fixed = [other.weight * each for other, each in zip(views, products, strict=True) if not other.gain]
            others = Separation.of(torch.stack(fixed).sum(0), one_hot)
            weights[:, number] = _by_contrast(view, Separation.of(products[number], one_hot), others)
        elif view.gain and one_hot.shape[1] > 1:
            weights[:, number] = _by_d_prime(view, Separation.of(products[number], one_hot))
    return weights


def _by_d_prime(view: View, own: Separation) -> Tensor:
    """weight · (1 + gain · n / (n + 10) · d′), for n pairs within classes and d′ = excess / spread."""
    d_prime = (own.excess / (own.spread + 1e-3)).clamp_max(MAX_D_PRIME)
    return view.weight * (1 + view.gain * own.pairs / (own.pairs + _PRIOR_PAIRS) * d_prime)


def _by_contrast(view: View, own: Separation, fixed: Separation) -> Tensor:
    """gain · the view's signal over its noise, divided by the same for the fixed views together."""

    def signal(separation: Separation, usual: float) -> Tensor:
        total = separation.pairs * separation.excess + _CONTRAST_PRIOR_PAIRS * usual * separation.room
        return total / (separation.pairs + _CONTRAST_PRIOR_PAIRS)

    ours, theirs = signal(own, view.weight * _USUAL_EXCESS / view.gain), signal(fixed, _USUAL_EXCESS)
    return view.gain * ours / (1 - ours).clamp_min(0.05) * (fixed.room - theirs).clamp_min(0) * fixed.room / theirs
