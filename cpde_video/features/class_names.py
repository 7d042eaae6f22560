"""Class names as vectors, through SigLIP's text encoder (Zhai et al., ICCV 2023)."""

import re
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.io.blobs import BlobFile
from cpde_core.io.cache import cache_entry
from cpde_core.parallel import batched
from cpde_video.backbones.weights import Weights

_TEMPLATES = ("someone is doing {}", "a video of a person {}", "a photo of a person {}")


def as_words(name: str) -> str:
    """`003.Brush_hair` and `BrushHair` both become `brush hair`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"^\d+[._ -]+", "", name))
    return " ".join(re.findall(r"[^\W_]+", spaced.replace("'", ""))).lower()


def text_features(weights: Weights, names: Sequence[str]) -> Tensor:
    """Unit vectors [names, D]. They are cached, as loading the text encoder takes seconds."""
    cache = BlobFile(cache_entry("names-siglip", ".sqlite", weights.fingerprint, _TEMPLATES))
    phrases = [as_words(name) for name in names]
    if new := [phrase for phrase in dict.fromkeys(phrases) if cache.get(phrase) is None]:
        cache.update({phrase: row.numpy().tobytes() for phrase, row in zip(new, _encode(weights, new), strict=True)})
    return torch.tensor(np.stack([np.frombuffer(cache.get(phrase) or b"", np.float32) for phrase in phrases]))


@torch.no_grad()
def _encode(weights: Weights, phrases: list[str]) -> Tensor:
    from tokenizers import Tokenizer

    from cpde_video.backbones.networks import load_siglip_tower

    tower = load_siglip_tower(weights, "SiglipTextModel")
    tokenizer = Tokenizer.from_file(str(weights.tokenizer_path))
    # SigLIP reads its last position, and was trained with every text padded to full length by its end mark.
    length = tower.config.max_position_embeddings
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id("</s>"))
    sentences = [template.format(phrase) for phrase in phrases for template in _TEMPLATES]
    tokens = [sentence.ids for sentence in tokenizer.encode_batch(sentences)]
    # One name at a time, so that its vector never depends on which others came with it.
    per_name = (tower(torch.tensor(ids)).pooler_output for ids in batched(tokens, len(_TEMPLATES)))
    return F.normalize(torch.stack([F.normalize(features).mean(0) for features in per_name]))
