"""The total loss: equation 7 of CPDE (Zou et al., ACM MM 2020)."""

from collections.abc import Mapping

import torch
from torch import Tensor


def total_loss(terms: Mapping[str, Tensor], weights: Mapping[str, float]) -> Tensor:
    """Return Σ weight·term, which for CPDE is L_classification + α1·L_split + α2·L_ER and the auxiliary terms.

    A term of weight 0 is switched off, and need not be there.
    """
    return torch.stack([weight * terms[name].float() for name, weight in weights.items() if weight]).sum()
