"""The cosine classifier and its loss: equation 2 of CPDE (Zou et al., ACM MM 2020)."""

import torch
import torch.nn.functional as F
from torch import Tensor


def cosine_logits(features: Tensor, weights: Tensor, temperature: float) -> Tensor:
    """τ·cos(f, W_k), from features [B, D] and weights [classes, D]."""
    # τ would multiply the rounding errors of half precision.
    with torch.autocast(features.device.type, enabled=False):
        return temperature * F.normalize(features.float()) @ F.normalize(weights).T


def classification_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Return the batch mean of −log softmax_y, from the `cosine_logits` [B, classes]."""
    return F.cross_entropy(logits, labels)
