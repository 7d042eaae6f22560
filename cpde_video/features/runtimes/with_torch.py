"""A network in PyTorch, in batches that fit its device."""

from collections.abc import Callable

import torch
from torch import Tensor

_CLIPS_PER_GPU_BATCH = 16


class TorchRuntime:
    """Each time that a GPU runs out of memory, its batches are halved for good."""

    def __init__(self, network: Callable[[], Callable[[Tensor], Tensor]], device: torch.device) -> None:
        self._network = network
        self._device = device
        self._clips_that_fit = batch_size(device)

    @torch.no_grad()
    def __call__(self, clips: Tensor) -> Tensor:
        network = self._network()
        while True:
            size = min(self._clips_that_fit, len(clips))
            try:
                return torch.cat([network(batch.to(self._device)).cpu() for batch in clips.split(size)])
            except RuntimeError as error:
                # Apple's allocator has no class of error of its own.
                if size == 1 or "out of memory" not in str(error):
                    raise
                self._clips_that_fit = size // 2


def batch_size(device: torch.device) -> int:
    """A CPU gains nothing from batches, and without them no clip's rounding depends on another."""
    return 1 if device.type == "cpu" else _CLIPS_PER_GPU_BATCH
