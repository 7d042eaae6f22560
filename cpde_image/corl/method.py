"""CORL as a whole: an object is components, each in a typical place."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from cpde_core.settings import Settings
from cpde_core.training.method import Method
from cpde_image.corl.attention import ComponentAttention
from cpde_image.corl.dictionaries import ComponentDictionary, MapDictionary
from cpde_image.corl.losses import cluster_loss, sparse_loss

_K_MEANS_BATCHES = 8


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


class CorlMethod(Method):
    def __init__(
        self, backbone: nn.Module, channels: int, positions: int, classes: int, settings: CorlSettings
    ) -> None:
        super().__init__()
        self.settings = settings
        self.backbone = backbone
        count = settings.components
        self.components = ComponentDictionary(count, channels) if count else None
        self.maps = MapDictionary(settings.maps, positions) if count and settings.maps else None
        self.attention = ComponentAttention(count, positions) if count and settings.attention else None
        self.classifier = nn.Sequential(
            nn.Linear(count * positions + channels, settings.hidden),
            nn.ReLU(),
            nn.Linear(settings.hidden, classes),
        )

    def embed_features(self, features: Tensor) -> tuple[Tensor, Tensor | None]:
        """From features [N, C, positions]: the embedding [flatten(Φ); avgpool(F)], and the activations A."""
        if self.components is None:
            return features.mean(2), None
        parts = activations = self.components(features)
        for stage in filter(None, (self.maps, self.attention)):
            parts = stage(parts)
        return torch.cat([parts.flatten(1), features.mean(2)], 1), activations

    def embed(self, inputs: Tensor) -> Tensor:
        return self.embed_features(self.backbone(inputs).flatten(2))[0]

    def forward(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        embeddings, activations = self.embed_features(self.backbone(inputs).flatten(2))
        logits = self.classifier(embeddings)
        terms = {
            "classification": F.cross_entropy(logits, labels),
            "train_accuracy": 100 * (logits.argmax(1) == labels).float().mean(),
            "feature_norm": embeddings.detach().norm(dim=1).mean(),
        }
        if activations is not None:
            terms["cluster"] = cluster_loss(activations)
        if self.maps:
            terms["sparse"] = sparse_loss(self.maps.items)
        return embeddings, terms

    def loss_weights(self, epoch: int) -> dict[str, float]:
        has_started = self.components is not None and epoch >= self.settings.start_epoch
        return {
            "classification": 1.0,
            "cluster": self.settings.cluster if has_started else 0.0,
            "sparse": self.settings.sparse if has_started and self.maps else 0.0,
        }

    @torch.no_grad()
    def begin_epoch(self, epoch: int, inputs: Iterator[Tensor]) -> None:
        if self.components and epoch == self.settings.start_epoch:
            features = torch.cat([self.backbone(batch).flatten(2) for batch in islice(inputs, _K_MEANS_BATCHES)])
            self.components.start(features)
            if self.maps:
                self.maps.start(self.components(features))

    @torch.no_grad()
    def usage(self, batches: Iterator[Tensor]) -> dict[str, float]:
        """Per cent of components that are ever the best at some position, and of maps that are ever selected."""
        used: dict[str, set[int]] = {"components": set(), "maps": set()}
        for batch in batches if self.components else ():
            activations = self.embed_features(self.backbone(batch).flatten(2))[1]
            assert activations is not None
            used["components"].update(activations.argmax(1).unique().tolist())
            if self.maps:
                used["maps"].update(self.maps.select(activations).unique().tolist())
        return {name: 100 * len(items) / getattr(self.settings, name) for name, items in used.items() if items}
