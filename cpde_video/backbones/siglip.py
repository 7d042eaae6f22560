"""SigLIP (Zhai et al., ICCV 2023): single frames, and text."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_video.backbones.base import Backbone, Layout, Network, Places
from cpde_video.backbones.towers import load_tower
from cpde_video.backbones.weights import Weights

_TEMPLATES = ("someone is doing {}", "a video of a person {}", "a photo of a person {}")


class SiglipNetwork(Network):
    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        # Runs that were stored under transformers before 5.6 have one more level in their names.
        renamed = {name.replace(".vision_model.", "."): tensor for name, tensor in state_dict.items()}
        return super().load_state_dict(renamed, strict, assign)

    def features(self, clips: Tensor) -> Tensor:
        return self.network(self.normalized(clips).flatten(0, 1)).pooler_output.unflatten(0, clips.shape[:2])

    def places(self, size: int) -> Places:
        side = size // self.network.config.patch_size
        return Places(self.network.post_layernorm, side, side, first_token=0)


class Siglip(Backbone):
    REPOSITORIES = r"google/siglip-[\w.-]+"
    HAS_TEXT = True

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        vision = weights.config["vision_config"]
        self.size, self.layout = vision.get("image_size", 224), Layout(vision.get("hidden_size", 768))

    @classmethod
    def recognizes(cls, config: dict[str, Any]) -> bool:
        return config.get("model_type") == "siglip"

    def build(self, frames: int) -> Network:
        return SiglipNetwork(load_tower(self.weights, "SiglipVisionModel"), (0.5,) * 3, (0.5,) * 3)

    @torch.no_grad()
    def encode_text(self, phrases: Sequence[str]) -> Tensor:
        from tokenizers import Tokenizer

        tower, tokenizer = (
            load_tower(self.weights, "SiglipTextModel"),
            Tokenizer.from_file(str(self.weights.tokenizer_path)),
        )
        # SigLIP reads its last position, and was trained with every text padded to full length by its end mark.
        length = tower.config.max_position_embeddings
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id("</s>"))
        vectors = []
        # One phrase at a time, so that its vector never depends on which others came with it.
        for phrase in phrases:
            sentences = tokenizer.encode_batch([template.format(phrase) for template in _TEMPLATES])
            vectors.append(F.normalize(tower(torch.tensor([each.ids for each in sentences])).pooler_output).mean(0))
        return F.normalize(torch.stack(vectors))
