"""CPDE for video (Zou et al., ACM MM 2020): backbone → temporal head → primitive-enhancing head."""

from torch import Tensor, nn

from cpde_core.cpde.head import PrimitiveHead
from cpde_core.training.method import Method
from cpde_video.features.heads.base import TemporalHead


class VideoMethod(Method):
    """Takes frames [B, T, 3, H, W] or, without a backbone, their features [B, T, D]."""

    def __init__(self, backbone: nn.Module | None, temporal: TemporalHead, head: PrimitiveHead) -> None:
        super().__init__()
        self.backbone = backbone
        self.temporal = temporal
        self.head = head
        self.views = temporal.views

    def embed(self, inputs: Tensor) -> Tensor:
        if self.backbone is not None:
            inputs = self.backbone(inputs)
        return self.temporal(inputs)

    def forward(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        embeddings = self.embed(inputs)
        return embeddings, self.head(self.temporal.primitives(embeddings), labels)

    def loss_weights(self, epoch: int) -> dict[str, float]:
        return self.head.loss_weights(epoch)
