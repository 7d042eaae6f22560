"""X-CLIP (Ni et al., ECCV 2022): CLIP with messages between frames, trained on Kinetics-400's labels."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_video.backbones.base import IMAGENET_MEAN, IMAGENET_STD, Backbone, Layout, Network, Places
from cpde_video.backbones.motion import grey_levels, moved, moving_tokens, rise
from cpde_video.backbones.towers import load_tower
from cpde_video.backbones.weights import Weights

# Patch tokens tell most about motion at this depth.
_PATCH_DEPTH = 3 / 4
_TEMPLATES = ("a video of a person {}", "someone is doing {}", "a photo of a person {}")


class XClipNetwork(Network):
    def features(self, clips: Tensor) -> Tensor:
        vision, layers = self.network, self.network.encoder.layers
        hidden = vision.pre_layernorm(vision.embeddings(self.normalized(clips).flatten(0, 1)))
        for number, layer in enumerate(layers[:-1], 1):
            hidden = layer(hidden, None)
            if number == self._patch_depth:
                tokens = moving_tokens(hidden[:, 1:].unflatten(0, clips.shape[:2]))
        pooled = vision.post_layernorm(_class_tokens(layers[-1], hidden)).float().unflatten(0, clips.shape[:2])
        return torch.cat([pooled, moved(tokens, grey_levels(clips)), rise(tokens)], 2)

    def places(self, size: int) -> Places:
        layers, side = self.network.encoder.layers, size // self.network.config.patch_size
        # The last layer through which both the pooled output and the patch tokens pass.
        return Places(layers[self._patch_depth - 1].layer_norm2, side, side, first_token=1)

    @property
    def _patch_depth(self) -> int:
        count = len(self.network.encoder.layers)
        return min(round(_PATCH_DEPTH * count), count - 1)


def _class_tokens(layer: Any, hidden: Tensor) -> Tensor:
    """`layer(hidden)[:, 0]`, in a fifth of the time. Nothing reads the last layer's other tokens."""
    messages = layer.message_fc(hidden[:, 0]).unflatten(0, (-1, layer.num_frames))
    messages = messages + layer.drop_path(layer.message_attn(layer.message_ln(messages))[0])
    tokens, attention = layer.layer_norm1(torch.cat([hidden, messages.flatten(0, 1)[:, None]], 1)), layer.self_attn
    projected = attention.q_proj(tokens[:, :1]), attention.k_proj(tokens), attention.v_proj(tokens)
    query, keys, values = (each.unflatten(2, (attention.num_heads, -1)).transpose(1, 2) for each in projected)
    first = hidden[:, 0] + attention.out_proj(F.scaled_dot_product_attention(query, keys, values).flatten(1))
    return first + layer.mlp(layer.layer_norm2(first))


class XClip(Backbone):
    REPOSITORIES = r"microsoft/xclip-[\w.-]+"
    HAS_TEXT = True

    mixes_frames = True
    supervised_on = "Kinetics-400"

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        vision = weights.config["vision_config"]
        width = vision.get("hidden_size", 768)
        self.layout = Layout(pooled=width, moved=width, rise=width)
        self.size, self.frames = vision.get("image_size", 224), vision.get("num_frames", 8)

    @classmethod
    def recognizes(cls, config: dict[str, Any]) -> bool:
        return config.get("model_type") == "xclip"

    def build(self, frames: int) -> Network:
        vision = load_tower(self.weights, "XCLIPModel").vision_model
        # The messages between frames carry no position, so any number of frames will do.
        for layer in vision.encoder.layers:
            layer.num_frames = frames
        return XClipNetwork(vision, IMAGENET_MEAN, IMAGENET_STD)

    @torch.no_grad()
    def encode_text(self, phrases: Sequence[str]) -> Tensor:
        """Taken back through the visual projection, so that they meet the pooled output itself."""
        from tokenizers import Tokenizer

        model = load_tower(self.weights, "XCLIPModel")
        tokenizer = Tokenizer.from_file(str(self.weights.tokenizer_path))
        tokenizer.no_padding()
        tokenizer.enable_truncation(model.config.text_config.max_position_embeddings)

        def encode(sentence: str) -> Tensor:
            tokens = torch.tensor([tokenizer.encode(sentence).ids])
            return F.normalize(model.text_projection(model.text_model(tokens).pooler_output))

        vectors = [
            torch.cat([encode(template.format(phrase)) for template in _TEMPLATES]).mean(0) for phrase in phrases
        ]
        return F.normalize(torch.stack(vectors)) @ model.visual_projection.weight
