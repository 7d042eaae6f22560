"""Frame features that were computed before."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from cpde_core.io.cache import Cache
from cpde_video.features.encoder import FrameEncoder
from cpde_video.features.preprocessing import Preprocessing


class FeatureCache:
    """Features [T, channels] by the digest of their clip, for one encoder and one preprocessing."""

    def __init__(self, encoder: FrameEncoder, preprocessing: Preprocessing) -> None:
        self._cache = Cache(f"features-{encoder.name}-{encoder.precision}", encoder.cache_key, preprocessing.cache_key)
        self._channels = encoder.backbone.layout.channels

    def get(self, digest: str) -> Tensor | None:
        stored = self._cache.get(digest)
        return None if stored is None else torch.tensor(np.frombuffer(stored, np.float32)).view(-1, self._channels)

    def update(self, features: Mapping[str, Tensor]) -> None:
        self._cache.update({digest: each.numpy().tobytes() for digest, each in features.items()})
