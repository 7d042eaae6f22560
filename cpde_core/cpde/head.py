"""The primitive-enhancing head of CPDE (Zou et al., ACM MM 2020), sections 3.1, 3.3 and 3.4."""

import torch.nn.functional as F
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from cpde_core.cpde.classification_loss import classification_loss, cosine_logits
from cpde_core.cpde.er_loss import er_loss
from cpde_core.cpde.sparseness_loss import sparseness_loss
from cpde_core.settings import Settings


class ERSettings(Settings):
    weight: NonNegativeFloat
    top: PositiveInt
    enlarge: NonNegativeFloat
    reduce: NonNegativeFloat
    normalize: bool
    literal: bool
    start_epoch: NonNegativeInt
    warmup_epochs: NonNegativeInt


class HeadSettings(Settings):
    """See `configs/head/cpde.yaml`."""

    temperature: PositiveFloat
    absolute: bool
    sparseness: NonNegativeFloat
    er: ERSettings


class PrimitiveHead(nn.Module):
    """A cosine classifier over the training classes, with the losses that enhance their primitives."""

    def __init__(self, channels: int, classes: int, settings: HeadSettings) -> None:
        super().__init__()
        self.settings = settings
        self.weight = nn.Linear(channels, classes, bias=False).weight

    @property
    def class_weights(self) -> Tensor:
        """W [classes, D]: how much each channel, or primitive, matters to each class."""
        return self.weight.abs() if self.settings.absolute else self.weight

    def logits(self, features: Tensor) -> Tensor:
        """[B, D] → [B, classes]."""
        return cosine_logits(features, self.class_weights, self.settings.temperature)

    def forward(self, features: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """Return each loss term, unweighted, and the norms that show a loss being met by shrinking."""
        features, er = features.float(), self.settings.er
        logits = self.logits(features)
        enhanced = F.normalize(features) if er.normalize else features
        return {
            "classification": classification_loss(logits, labels),
            "sparseness": sparseness_loss(self.weight),
            "er": er_loss(enhanced, self.weight, labels, er.top, er.enlarge, er.reduce, literal=er.literal),
            "train_accuracy": 100 * (logits.argmax(1) == labels).float().mean(),
            "feature_norm": features.detach().norm(dim=1).mean(),
            "weight_norm": self.weight.detach().norm(dim=1).mean(),
        }

    def loss_weights(self, epoch: int) -> dict[str, float]:
        er = self.settings.er
        warmth = min(1.0, max(0, epoch + 1 - er.start_epoch) / (er.warmup_epochs + 1))
        return {"classification": 1.0, "sparseness": self.settings.sparseness, "er": warmth * er.weight}
