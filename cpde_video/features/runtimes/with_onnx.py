"""A graph in ONNX Runtime, on the CPU."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor

_ERRORS_ONLY = 3
_PROVIDERS = ["CPUExecutionProvider"]


def open_session(graph: bytes, threads: int) -> Any:
    onnxruntime = _without_telemetry()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ERRORS_ONLY
    # Idle threads would take the cores from the decoders.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=_PROVIDERS)


def optimized(graph: bytes) -> bytes:
    """With the fusions that suit any CPU already made, it opens in less than half the time."""
    onnxruntime = _without_telemetry()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ERRORS_ONLY
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    with TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(path := Path(folder, "graph.onnx"))
        onnxruntime.InferenceSession(graph, options, providers=_PROVIDERS)
        return path.read_bytes()


def _without_telemetry() -> Any:
    """Nothing else imports ONNX Runtime, whose official builds report to their maker by default."""
    # Only this, set before the import, stops its first event and its identifier of the machine.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


class OnnxRuntime:
    """Runs a graph for one clip on each clip in turn, with as many threads as the caller may use in PyTorch."""

    def __init__(self, graph: Callable[[], bytes]) -> None:
        self._graph = graph
        self._sessions: dict[int, Any] = {}
        self._opening = threading.Lock()

    def __call__(self, clips: Tensor) -> Tensor:
        session = self._session(torch.get_num_threads())
        outputs = [session.run(None, {"clips": clip[None].float().contiguous().numpy()})[0] for clip in clips]
        return torch.cat([torch.from_numpy(output) for output in outputs])

    def _session(self, threads: int) -> Any:
        """A session's threads are fixed: a lane has one core, and a lone clip has them all."""
        with self._opening:
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self._graph(), threads)
            return self._sessions[threads]
