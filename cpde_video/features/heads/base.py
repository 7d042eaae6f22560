"""What every temporal head provides."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from cpde_core.fewshot.views import Views


class TemporalHead(nn.Module, ABC):
    """From a backbone's frame features [B, T, D] to embeddings [B, channels], which `views` divides."""

    views: Views

    @abstractmethod
    def forward(self, features: Tensor) -> Tensor: ...

    @abstractmethod
    def frame_contributions(self, features: Tensor, weights: Tensor) -> Tensor:
        """[T]: each frame's part of `self(features[None])[0] @ weights`. Explanations rest on the sum being exact."""

    def primitives(self, embeddings: Tensor) -> Tensor:
        """What CPDE's classifier is trained on."""
        return embeddings

    def primitive_of(self, view: str, channel: int, value: float) -> int | None:
        """Which of the `primitives` a view's channel with this value stands for."""
        return channel
