"""The sparseness term: section 3.4 of CPDE (Zou et al., ACM MM 2020)."""

from torch import Tensor


def sparseness_loss(weights: Tensor) -> Tensor:
    """Return mean_i ‖W_i‖₁ over the classes of `weights` [classes, D]."""
    return weights.abs().sum(1).mean()
