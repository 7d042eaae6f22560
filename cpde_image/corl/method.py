"""CORL as a whole: an object is components, each in a typical place."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from cpde_core.settings import Settings
from cpde_core.training.method import Method
from cpde_image.corl.attention import ComponentAttention
from cpde_image.corl.dictionaries import ComponentDictionary, MapDictionary
from cpde_image.corl.losses import cluster_loss, sparse_loss

_K_MEANS_BATCHES = 8
# Φ is a difference of cosines, and so far smaller than the inputs that a linear layer starts out for.
_PHI_GAIN = 5.0


class CorlSettings(Settings):
    """See `configs/method/corl.yaml`."""

    name: Literal["corl"]
    components: NonNegativeInt
    maps: NonNegativeInt
    attention: bool
    cluster: NonNegativeFloat
    sparse: NonNegativeFloat
    hidden: PositiveInt
    start_epoch: NonNegativeInt
    dropout: float = Field(ge=0, lt=1)
    literal: bool


class CorlMethod(Method):
    """Until `start_epoch` this trains as the plain baseline does, and Φ is zero."""

    def __init__(
        self, backbone: nn.Module, channels: int, positions: int, classes: int, settings: CorlSettings
    ) -> None:
        super().__init__()
        self.settings = settings
        self.backbone = backbone
        count, phi_size = settings.components, settings.components * positions
        self.classifier = _two_layers(channels + (phi_size if settings.literal else 0), settings.hidden, classes)
        self.components = ComponentDictionary(count, channels) if count else None
        self.maps = MapDictionary(settings.maps, positions) if count and settings.maps else None
        self.attention = ComponentAttention(count, positions) if count and settings.attention else None
        has_own_classifier = count and not settings.literal
        self.phi_classifier = _two_layers(phi_size, settings.hidden, classes) if has_own_classifier else None
        self.has_idle_parameters = bool(count and settings.start_epoch)
        self._has_started = not settings.start_epoch

    @property
    def has_components(self) -> bool:
        """Not the baseline, nor the weights of an epoch before `start_epoch`."""
        return self.components is not None and bool(self.components.items.any())

    def activations(self, features: Tensor) -> Tensor:
        """A: [N, C, positions] → [N, B, positions].

        Features are mostly positive, so all cosines rise and fall together. What tells is which lie above the others.
        """
        assert self.components
        cosines = self.components(features)
        return cosines if self.settings.literal else (cosines - cosines.mean(1, keepdim=True)).relu()

    def embed(self, inputs: Tensor) -> Tensor:
        features = self.backbone(inputs).flatten(2)
        return self._embedding(features.mean(2), self._phi(features))

    def forward(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        features = self.backbone(inputs).flatten(2)
        pooled, phi = features.mean(2), self._phi(features)
        embeddings = self._embedding(pooled, phi)
        logits = self.classifier(embeddings if self.settings.literal else pooled)
        terms = {
            "classification": F.cross_entropy(logits, labels),
            "train_accuracy": 100 * (logits.argmax(1) == labels).float().mean(),
            "feature_norm": pooled.detach().norm(dim=1).mean(),
        }
        if self.components and self._has_started:
            # The loss is L(D). If features could move too, they would crowd onto the components.
            terms["cluster"] = cluster_loss(self.components(features.detach()))
            if self.maps:
                terms["sparse"] = sparse_loss(self.maps.items)
            if self.phi_classifier:
                dropped = F.dropout(_PHI_GAIN * phi.flatten(1), self.settings.dropout, self.training)
                terms["composition"] = F.cross_entropy(self.phi_classifier(dropped), labels)
        return embeddings, terms

    def loss_weights(self, epoch: int) -> dict[str, float]:
        if not self.components or epoch < self.settings.start_epoch:
            return {"classification": 1.0}
        return {
            "classification": 1.0,
            "composition": 1.0 if self.phi_classifier else 0.0,
            "cluster": self.settings.cluster,
            "sparse": self.settings.sparse if self.maps else 0.0,
        }

    @torch.no_grad()
    def begin_epoch(self, epoch: int, inputs: Iterator[Tensor]) -> None:
        self._has_started = epoch >= self.settings.start_epoch
        if self.components and epoch == self.settings.start_epoch:
            features = torch.cat([self.backbone(batch).flatten(2) for batch in islice(inputs, _K_MEANS_BATCHES)])
            self.components.start(features)
            if self.maps:
                self.maps.start(self.activations(features))

    @torch.no_grad()
    def usage(self, batches: Iterator[Tensor]) -> dict[str, float]:
        """Per cent of components that are ever the best at some position, and of maps that are ever selected."""
        used: dict[str, set[int]] = {"components": set(), "maps": set()}
        for batch in batches if self.has_components else ():
            activations = self.activations(self.backbone(batch).flatten(2))
            used["components"].update(activations.argmax(1).unique().tolist())
            if self.maps:
                used["maps"].update(self.maps.select(activations).unique().tolist())
        return {name: 100 * len(items) / getattr(self.settings, name) for name, items in used.items() if items}

    def _phi(self, features: Tensor) -> Tensor:
        """[N, C, positions] → [N, B, positions]."""
        if not self.components or (self.training and not self._has_started):
            return features.new_zeros(len(features), self.settings.components, features.shape[2])
        phi = self.activations(features)
        for stage in filter(None, (self.maps, self.attention)):
            phi = stage(phi)
        return phi

    def _embedding(self, pooled: Tensor, phi: Tensor) -> Tensor:
        """A new class's parts lie where they like, so each component counts by its peak."""
        if self.phi_classifier:
            return torch.cat([F.normalize(phi.amax(2)), F.normalize(pooled)], 1)
        return torch.cat([phi.flatten(1), pooled], 1)


def _two_layers(inputs: int, hidden: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, classes))
