"""What every temporal head provides."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from cpde_core.fewshot.views import Views, split_views


class TemporalHead(nn.Module, ABC):
    views: Views

    @abstractmethod
    def shares(self, features: Tensor) -> dict[str, Tensor]:
        """Each frame's share [B, T, C] of each view. Explanations rest on this being exact.

        A view is their sum over frames or, if it has `frames`, all of them in a row.
        """

    def forward(self, features: Tensor) -> Tensor:
        shares = self.shares(features)
        parts = [shares[view.name].flatten(1) if view.frames else shares[view.name].sum(1) for view in self.views]
        return parts[0] if len(parts) == 1 else torch.cat(parts, 1)

    def frame_contributions(self, features: Tensor, weights: Tensor) -> Tensor:
        """[T]: each frame's part of the inner product of one clip's embedding with `weights`."""
        shares = self.shares(features[None])
        by_view = [
            (shares[name][0] * part.view(-1, shares[name].shape[2])).sum(1)
            for name, part in split_views(weights, self.views).items()
        ]
        return torch.stack(by_view).sum(0)

    def primitives(self, embeddings: Tensor) -> Tensor:
        """What CPDE's classifier is trained on."""
        return embeddings

    def primitive_of(self, view: str, channel: int, value: float) -> int | None:
        """Which of the `primitives` a view's channel with this value stands for."""
        return channel
