"""A graph in ONNX Runtime, on the CPU."""

import os
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def open_session(graph: bytes, threads: int) -> Any:
    """An `onnxruntime.InferenceSession`. Nothing else imports that library, whose builds report to their maker."""
    # Only this, set before the import, stops its first event and its identifier of the machine.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Idle threads would take the cores from the decoders.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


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
