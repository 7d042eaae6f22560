"""Where in each frame a backbone finds something.

A transformer's or an LSTM's channels have no feature map of their own, so any function of the frame
features is traced back, by its gradient, to layers that still have one vector for each place.
"""

import math
from contextlib import ExitStack
from typing import Any

import torch
import torch.nn.functional as F
from timm.models import VisionTransformer
from torch import Tensor, nn

from cpde_core.explanation import gradient_times_activation
from cpde_video.models.backbones import Backbone

_TRACED_BLOCKS = 4


class TracedFrames:
    """One pass of frames [T, 3, size, size] through the backbone, which then serves any number of heatmaps."""

    def __init__(self, backbone: Backbone, frames: Tensor) -> None:
        self._is_channels_last = getattr(backbone.network, "output_fmt", None) == "NHWC"
        self._activations: list[Tensor] = []
        with ExitStack() as hooks, torch.enable_grad():
            for layer in _traced_layers(backbone.network):
                hooks.enter_context(layer.register_forward_hook(self._keep))
            self.features = backbone(frames.to(backbone.mean.device)).float().cpu()

    def heatmap(self, output: Tensor) -> Tensor:
        """[T, h, w], for a scalar that was computed from `features`."""
        shares = gradient_times_activation(output, self._activations)
        heat = torch.stack([self._by_place(share) for share in shares]).sum(0).cpu()
        if shares[0].ndim == 4:
            return heat
        # Single tokens are noisy, as attention copies what they hold to their neighbours.
        for _ in range(2):
            heat = F.avg_pool2d(heat, 3, stride=1, padding=1, count_include_pad=False)
        return heat

    def _keep(self, _layer: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        self._activations.append(output)
        # The next layer may work in place.
        return output.clone()

    def _by_place(self, share: Tensor) -> Tensor:
        if share.ndim == 4:
            return share.sum(3 if self._is_channels_last else 1)
        # Class and register tokens come first, and have no place.
        side = math.isqrt(share.shape[1])
        return share.sum(2)[:, -side * side :].unflatten(1, (side, side))


def _traced_layers(network: Any) -> list[nn.Module]:
    """What attention reads in a transformer's last blocks, or else the last feature map."""
    names = [name for name, _ in network.named_modules()]
    if isinstance(network, VisionTransformer) or not hasattr(network, "feature_info"):
        chosen = [name for name in names if name.endswith(("norm1", "post_layernorm"))][-_TRACED_BLOCKS:]
    else:
        chosen = [list(network.feature_info)[-1]["module"]]
    return [network.get_submodule(name) for name in chosen]
