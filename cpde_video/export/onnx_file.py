"""Writing the ONNX file."""

import json
import logging
from pathlib import Path

import onnx
import torch

from cpde_core.io.outputs import SIGNATURE, check_output, write_output
from cpde_video.export.pipeline import Judge, Pipeline
from cpde_video.features.model import VideoModel
from cpde_video.features.runtimes.graph import serialized, trace

logger = logging.getLogger(__name__)

SUFFIX = ".onnx"


def export_onnx(model: VideoModel, judge: Judge, classes: list[str], threshold: float, path: Path) -> None:
    check_output(path, SUFFIX)
    logger.info("Tracing the recogniser. This takes about a minute.")
    frames = model.preprocessing.frames
    graph = trace(
        Pipeline(model, judge),
        torch.zeros(frames, 240, 320, 3, dtype=torch.uint8),
        input_names=["frames"],
        output_names=["probabilities", "familiarity"],
        dynamic_shapes=({1: "height", 2: "width"},),
    )
    graph.doc_string = SIGNATURE
    metadata = {"classes": classes, "frames": frames, "threshold": float(threshold)}
    onnx.helper.set_model_props(graph, {key: json.dumps(value) for key, value in metadata.items()})
    write_output(path, serialized(graph), SUFFIX)
