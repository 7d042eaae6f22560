"""A backbone at work: on which device, in which precision, and so in which runtime."""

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
from cpde_video.features.runtimes.graph import serialized, trace
from cpde_video.features.runtimes.int8 import quantize
from cpde_video.features.runtimes.prepared import prepared
from cpde_video.features.runtimes.with_onnx import OnnxRuntime, optimized
from cpde_video.features.runtimes.with_torch import TorchRuntime, batch_size

Precision = Literal["auto", "float32", "bfloat16", "int8"]

# Change this with anything that changes a traced network, or the cache will give the earlier graph.
_GRAPH_REVISION = 1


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
        precision: `auto` is the quickest whose loss is measured for these weights. `int8` runs in ONNX Runtime.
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
        self.device = choose_device("cpu" if (device, precision) == ("auto", "int8") else device, mps=True)
        if precision == "int8" and self.device.type != "cpu":
            raise CpdeError("int8 runs on the CPU only. Leave the device or the precision at auto.")
        self.tuned = tuned
        self.preset = None if tuned else preset_with_hash(backbone.weights.sha256)
        self.name = self.preset.name if self.preset else type(backbone).__name__.lower()
        self.precision = self._quickest_precision() if precision == "auto" else precision
        self.batch_size = batch_size(self.device)
        self._network: Network | None = None
        self._building = threading.Lock()
        self._runtime = (
            OnnxRuntime(self._graph) if self.precision == "int8" else TorchRuntime(lambda: self.network, self.device)
        )

    @property
    def cache_key(self) -> object:
        """All that shapes the features of given inputs."""
        libraries = [version(name) for name in ("torch", "timm", "transformers", "pillow")]
        if self.precision == "int8":
            libraries += [version("onnxruntime"), str(_GRAPH_REVISION)]
        return self._weights_key, self.precision, self.device.type, libraries

    @property
    def network(self) -> Network:
        """The PyTorch module, through which gradients can be traced. Beside int8 it is in floating point."""
        with self._building:
            if self._network is None:
                precision = self._float_precision() if self.precision == "int8" else self.precision
                self._network = self._load(self.device, getattr(torch, precision))
        return self._network

    def __call__(self, inputs: Tensor) -> Tensor:
        """[B, T, 3, size, size] in 0..255 → float32 [B, T, channels], on the CPU."""
        with reporting_out_of_memory("Close other programs, take fewer frames, or use the device cpu."):
            return self._runtime(inputs)

    def traceable_network(self) -> Network:
        """A new copy for tracing into ONNX: in int8 if that is the precision, and otherwise in float32."""
        network = self._load(torch.device("cpu"), torch.float32)
        if self.precision == "int8":
            quantize(network)
        return network

    def _graph(self) -> bytes:
        key = self._weights_key, self.frames, version("onnxruntime"), _GRAPH_REVISION
        return prepared(self.name, key, self._trace)

    @property
    def _weights_key(self) -> object:
        return self.backbone.weights.fingerprint, self.tuned and self.tuned.sha256

    def _quickest_precision(self) -> Precision:
        if self.preset and self.preset.suits_int8 and self.device.type == "cpu":
            return "int8"
        return self._float_precision()

    def _float_precision(self) -> Precision:
        return "bfloat16" if self.preset and has_fast_bfloat16(self.device) else "float32"

    def _load(self, device: torch.device, dtype: torch.dtype) -> Network:
        network = self.backbone.load(self.frames)
        if self.tuned:
            load_weights(network, self.tuned.state, self.tuned.source)
        return network.for_inference(device, dtype)

    def _trace(self) -> bytes:
        clips = torch.zeros(1, self.frames, 3, self.backbone.size, self.backbone.size)
        graph = trace(self.traceable_network(), clips, input_names=["clips"], output_names=["features"])
        return optimized(serialized(graph))
