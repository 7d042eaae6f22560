"""Where in each frame a backbone finds something.

A transformer's or an LSTM's channels have no feature map of their own, so any function of the frame
features is traced back, by its gradient, to the last layer that still has one vector for each place.
"""

import math
from typing import Any

import torch
import torch.nn.functional as F
from timm.models import VisionTransformer
from torch import Tensor, nn

from cpde_core.fewshot.attribution import gradient_times_activation
from cpde_video.backbones.networks import Backbone


class TracedFrames:
    """One pass of frames [T, 3, size, size] through the backbone, which then serves any number of heatmaps."""

    def __init__(self, backbone: Backbone, frames: Tensor) -> None:
        self._is_channels_last = getattr(backbone.network, "output_fmt", None) == "NHWC"
        with _traced_layer(backbone.network).register_forward_hook(self._keep), torch.enable_grad():
            self.features = backbone(frames).float().cpu()

    def heatmap(self, output: Tensor) -> Tensor:
        """[T, h, w], for a scalar that was computed from `features`."""
        shares = gradient_times_activation(output, self._activations).cpu()
        if shares.ndim == 4:
            return shares.sum(3 if self._is_channels_last else 1)
        # Class and register tokens come first, and have no place.
        side = math.isqrt(shares.shape[1])
        heat = shares.sum(2)[:, -side * side :].unflatten(1, (side, side))
        # Attention heaps a region's evidence on a few of its tokens. The root and the blur spread it back.
        heat = heat.relu().sqrt()
        for _ in range(2):
            heat = F.avg_pool2d(heat, 3, stride=1, padding=1, count_include_pad=False)
        return heat

    def _keep(self, _layer: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        self._activations = output
        # The next layer may work in place.
        return output.clone()


def _traced_layer(network: Any) -> nn.Module:
    """What a transformer's last attention reads, or else the last feature map."""
    if isinstance(network, VisionTransformer) or not hasattr(network, "feature_info"):
        return [layer for name, layer in network.named_modules() if name.endswith(("norm1", "post_layernorm"))][-1]
    return network.get_submodule(list(network.feature_info)[-1]["module"])
