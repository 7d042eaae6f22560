"""CORL's attention over components."""

import torch
from torch import Tensor, nn


class ComponentAttention(nn.Module):
    def __init__(self, components: int, positions: int) -> None:
        super().__init__()
        hidden = max(1, components // 4)
        self.readers = nn.Parameter(torch.full((components, positions), 1 / positions))
        self.gate = nn.Sequential(
            nn.Linear(components, hidden, bias=False),
            nn.ReLU(),
            nn.Linear(hidden, components, bias=False),
            nn.Sigmoid(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        """Φ_b = l_b·O_b, with l = sigmoid(W2 relu(W1 z)) and z_b = Σ_p R_b(p)·O_b(p). Both [N, B, positions]."""
        return self.gate((self.readers * maps).sum(2))[:, :, None] * maps
