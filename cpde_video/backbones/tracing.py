"""Where in each frame a network finds something.

A transformer's or an LSTM's channels have no feature map of their own, so any function of the frame
features is traced back, by its gradient, to the last layer that still has one vector for each place.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cpde_core.fewshot.attribution import gradient_times_activation
from cpde_video.backbones.base import Network


@contextmanager
def capturing(layers: Iterable[nn.Module]) -> Iterator[dict[nn.Module, Tensor]]:
    """Collect the layers' outputs in the order in which they run. Other threads may use the layers meanwhile."""
    outputs: dict[nn.Module, Tensor] = {}
    thread = threading.get_ident()

    def keep(layer: nn.Module, _inputs: object, output: object) -> Tensor | None:
        if threading.get_ident() != thread or not isinstance(output, Tensor):
            return None
        outputs[layer] = output
        # The next layer may work in place.
        return output.clone()

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(keep))
        yield outputs


class TracedFrames:
    """One pass of frames [T, 3, size, size] through a network, which then serves any number of heatmaps."""

    def __init__(self, network: Network, frames: Tensor) -> None:
        self._places = network.places(frames.shape[-1])
        with capturing([self._places.layer] if self._places else []) as self._outputs, torch.enable_grad():
            self.features = network(frames[None])[0].float().cpu()

    def heatmap(self, output: Tensor) -> Tensor:
        """[T, h, w], for a scalar that was computed from `features`."""
        places, count = self._places, len(self.features)
        if places is None:
            return torch.zeros(count, 1, 1)
        shares = gradient_times_activation(output, self._outputs[places.layer]).cpu()
        if places.first_token is None:
            return shares.sum(1)
        area, by_token = places.height * places.width, shares.sum(-1).flatten(1)[:, places.first_token :]
        # A video model's tokens run on through time, and each may stand for several frames.
        heat = by_token[:, : by_token.shape[1] // area * area].reshape(-1, places.height, places.width)
        heat = heat.repeat_interleave(-(-count // len(heat)), 0)[:count]
        # Attention heaps a region's evidence on a few of its tokens. The root and the blur spread it back.
        heat = heat.relu().sqrt()
        for _ in range(min(2, places.width // 7)):
            heat = F.avg_pool2d(heat, 3, stride=1, padding=1, count_include_pad=False)
        return heat
