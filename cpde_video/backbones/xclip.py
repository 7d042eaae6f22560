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
        for number, layer in enumerate(layers, 1):
            hidden = layer(hidden, None)
            if number == round(_PATCH_DEPTH * len(layers)):
                tokens = moving_tokens(hidden[:, 1:].unflatten(0, clips.shape[:2]))
        pooled = vision.post_layernorm(hidden[:, 0]).float().unflatten(0, clips.shape[:2])
        return torch.cat([pooled, moved(tokens, grey_levels(clips)), rise(tokens)], 2)

    def places(self, size: int) -> Places:
        layers, side = self.network.encoder.layers, size // self.network.config.patch_size
        # The last layer through which both the pooled output and the patch tokens pass.
        return Places(layers[round(_PATCH_DEPTH * len(layers)) - 1].layer_norm2, side, side, first_token=1)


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
