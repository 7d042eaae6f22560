"""The two regularisers of CORL's dictionaries."""

import torch
import torch.nn.functional as F
from torch import Tensor


def cluster_loss(activations: Tensor) -> Tensor:
    """mean_p min_b (1 − cos(d_b, f_p)), from those cosines [N, B, positions]."""
    return (1 - activations.amax(1)).mean()


def sparse_loss(maps: Tensor) -> Tensor:
    """Σ_v max_{v'≠v} cos(S_v, S_v')² / positions, from the map dictionary [V, positions].

    Under a mean, each of thousands of maps would have almost no gradient.
    """
    units = F.normalize(maps)
    # Only each map's nearest other has a gradient, so the V×V matrix needs none.
    with torch.no_grad():
        nearest = (units @ units.T).square_().fill_diagonal_(-1).argmax(1)
    return (units * F.embedding(nearest, units)).sum(1).square().sum() / maps.shape[1]
