"""Class names as vectors, through a backbone's text encoder."""

import re
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cpde_core.io.cache import Cache
from cpde_video.backbones.base import Backbone


def as_words(name: str) -> str:
    """`003.Brush_hair` and `BrushHair` both become `brush hair`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"^\d+[._ -]+", "", name))
    return " ".join(re.findall(r"[^\W_]+", spaced.replace("'", ""))).lower()


def text_features(backbone: Backbone, names: Sequence[str]) -> Tensor:
    """[names, D]. They are cached, as loading the text encoder takes seconds."""
    cache, phrases = Cache("names", backbone.weights.fingerprint), [as_words(name) for name in names]
    known = {phrase: stored for phrase in phrases if (stored := cache.get(phrase))}
    if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in known]:
        encoded = {phrase: row.numpy().tobytes() for phrase, row in zip(new, backbone.encode_text(new), strict=True)}
        cache.update(encoded)
        known |= encoded
    return torch.tensor(np.stack([np.frombuffer(known[phrase], np.float32) for phrase in phrases]))
