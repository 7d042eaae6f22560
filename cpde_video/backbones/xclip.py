"""X-CLIP (Ni et al., ECCV 2022): CLIP with messages between frames, trained on Kinetics-400's labels."""

from typing import Any

from torch import Tensor

from cpde_video.backbones.base import IMAGENET_MEAN, IMAGENET_STD, Backbone, Network
from cpde_video.backbones.towers import load_tower
from cpde_video.backbones.weights import Weights


class XClipNetwork(Network):
    def features(self, clips: Tensor) -> Tensor:
        return self.network(clips.flatten(0, 1)).pooler_output.unflatten(0, clips.shape[:2])


class XClip(Backbone):
    REPOSITORIES = r"microsoft/xclip-[\w.-]+"
    HAS_TEXT = True

    mixes_frames = True
    supervised_on = "Kinetics-400"

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        vision = weights.config["vision_config"]
        self.size, self.channels, self.frames = vision["image_size"], vision["hidden_size"], vision["num_frames"]

    @classmethod
    def recognizes(cls, config: dict[str, Any]) -> bool:
        return config.get("model_type") == "xclip"

    def build(self) -> Network:
        return XClipNetwork(load_tower(self.weights, "XCLIPVisionModel"), IMAGENET_MEAN, IMAGENET_STD)
