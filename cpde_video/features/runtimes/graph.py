"""From PyTorch code to an ONNX graph."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from cpde_core.errors import CpdeError

OPSET = 20
MAX_WEIGHT_BYTES = 2_000_000_000

# PyTorch's tracer keeps its state in globals.
_tracing = threading.Lock()


def trace(module: nn.Module, example: Tensor, **options: Any) -> Any:
    """An `onnx.ModelProto`, with its weights. `options` are those of `torch.onnx.export`."""
    with _tracing, _quietly(), torch.no_grad():
        program = torch.onnx.export(
            module.eval(), (example,), dynamo=True, opset_version=OPSET, verbose=False, **options
        )
    assert program is not None
    # These hold stack traces, with the paths of the machine that traced them.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    return program.model_proto


def serialized(graph: Any) -> bytes:
    if sum(tensor.ByteSize() for tensor in graph.graph.initializer) > MAX_WEIGHT_BYTES:
        raise CpdeError("This model is too large for one ONNX file, which holds 2 GB. Choose a smaller one.")
    return graph.SerializeToString()


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter's remarks are meant for those who write models."""
    loggers = [logging.getLogger(name) for name in ("torch.onnx", "onnxscript", "onnx_ir")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
