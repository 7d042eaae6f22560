"""A backbone at work: on which device, and in which precision."""

import threading
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Literal, get_args

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.io.tensor_files import load_weights
from cpde_core.memory import reporting_out_of_memory
from cpde_core.training.hardware import choose_device, has_fast_bfloat16
from cpde_video.backbones.base import Backbone, Network
from cpde_video.backbones.presets import preset_with_hash

Precision = Literal["auto", "float32", "bfloat16"]

_CLIPS_PER_GPU_BATCH = 16


@dataclass(frozen=True)
class TunedWeights:
    """A network's state after end-to-end training."""

    state: dict[str, Tensor]
    sha256: str
    source: Path


class FrameEncoder:
    """Inputs into frame features. Threads may share it.

    The network is built on first need, so that a fully cached job never imports its library.

    Args:
        precision: `auto` is bfloat16 where the hardware has it, for the presets, whose loss from it is measured.
    """

    def __init__(
        self,
        backbone: Backbone,
        frames: int,
        device: str = "auto",
        precision: Precision = "auto",
        tuned: TunedWeights | None = None,
    ) -> None:
        if precision not in get_args(Precision):
            raise CpdeError(f"Unknown precision {precision!r}. Use {', '.join(get_args(Precision))}.")
        self.backbone = backbone
        self.frames = frames
        self.device = choose_device(device)
        self.tuned = tuned
        self.preset = None if tuned else preset_with_hash(backbone.weights.sha256)
        if precision == "auto":
            precision = "bfloat16" if self.preset and has_fast_bfloat16(self.device) else "float32"
        self.precision = precision
        self.batch_size = 1 if self.device.type == "cpu" else _CLIPS_PER_GPU_BATCH
        self._network: Network | None = None
        self._building = threading.Lock()

    @property
    def cache_key(self) -> object:
        """All that shapes the features of given inputs."""
        libraries = [version(name) for name in ("torch", "timm", "transformers", "pillow")]
        weights = self.backbone.weights.fingerprint, self.tuned and self.tuned.sha256
        return weights, self.precision, self.device.type, libraries

    @property
    def network(self) -> Network:
        """The PyTorch module, through which gradients can be traced."""
        with self._building:
            if self._network is None:
                network = self.backbone.load(self.frames)
                if self.tuned:
                    load_weights(network, self.tuned.state, self.tuned.source)
                self._network = network.for_inference(self.device, getattr(torch, self.precision))
        return self._network

    @torch.no_grad()
    def __call__(self, inputs: Tensor) -> Tensor:
        """[B, T, 3, size, size] in 0..255 → float32 [B, T, channels], on the CPU."""
        with reporting_out_of_memory("Close other programs, take fewer frames, or use the device cpu."):
            return self.network(inputs.to(self.device)).cpu()
