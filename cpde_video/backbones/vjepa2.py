"""V-JEPA 2 (Assran et al. 2025): whole clips, learnt without labels."""

from typing import Any

import torch
from torch import Tensor

from cpde_video.backbones.base import IMAGENET_MEAN, IMAGENET_STD, Backbone, Layout, Network, Places
from cpde_video.backbones.towers import load_tower
from cpde_video.backbones.weights import Weights

# The last layers serve the pretraining task, and tell actions apart less well than those before them.
_KEPT_SHARE_OF_LAYERS = 7 / 8


class VJepa2Network(Network):
    def features(self, clips: Tensor) -> Tensor:
        """A token spans a tubelet of two frames, which share the mean of their places."""
        count, tubelet = clips.shape[1], self.network.config.tubelet_size
        padded = torch.cat([clips, *[clips[:, -1:]] * (-count % tubelet)], 1)
        tokens = self.network(self.normalized(padded)).last_hidden_state
        return (
            tokens.float()
            .unflatten(1, (padded.shape[1] // tubelet, -1))
            .mean(2)
            .repeat_interleave(tubelet, 1)[:, :count]
        )

    def places(self, size: int) -> Places:
        side = size // self.network.config.patch_size
        return Places(self.network.layernorm, side, side, first_token=0)


class VJepa2(Backbone):
    REPOSITORIES = r"facebook/vjepa2-[\w.-]+"

    mixes_frames = True

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.size, self.layout = weights.config["crop_size"], Layout(weights.config["hidden_size"])
        is_fine_tuned = "VJEPA2ForVideoClassification" in weights.config.get("architectures", ())
        self.supervised_on = "the set that it was fine-tuned for" if is_fine_tuned else None

    @classmethod
    def recognizes(cls, config: dict[str, Any]) -> bool:
        return config.get("model_type") == "vjepa2"

    def build(self, frames: int) -> Network:
        layers = round(_KEPT_SHARE_OF_LAYERS * self.weights.config["num_hidden_layers"])
        model = load_tower(self.weights, "VJEPA2Model", num_hidden_layers=layers, pred_num_hidden_layers=0)
        return VJepa2Network(model.encoder, IMAGENET_MEAN, IMAGENET_STD)
