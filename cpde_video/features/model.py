"""A video model, and the one factory that makes it from any name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.classifiers import ClassifierName
from cpde_core.io.files import hash_file, hash_values
from cpde_core.io.tensor_files import load_weights, under
from cpde_core.parallel import batched
from cpde_core.settings import Settings
from cpde_core.training.runs import Run
from cpde_video.backbones.weights import PRESETS, Weights, find_weights, preset_named
from cpde_video.decoding.clip import SHORT_SIDE
from cpde_video.decoding.source import MAX_SAMPLED_FRAMES
from cpde_video.features.class_names import text_features
from cpde_video.features.constants import load_constants
from cpde_video.features.encoder import FrameEncoder, Precision
from cpde_video.features.heads import StatisticsHead, TemporalHead, TemporalSettings, build_head

# The folder of a run that holds its backbone as it was before training.
BACKBONE_FOLDER = "backbone"


class ModelSettings(Settings):
    """How a model reads a clip."""

    temporal: TemporalSettings
    frames: int = Field(default=5, ge=1, le=MAX_SAMPLED_FRAMES)
    short_side: int = Field(default=SHORT_SIDE, ge=16, le=1080)


@dataclass
class VideoModel:
    name: str  # finds this model again from any working folder
    encoder: FrameEncoder
    settings: ModelSettings
    # The temporal head's weights, or a preset's constants. Empty for other backbones.
    head_state: dict[str, Tensor]
    run: Run | None = None
    # A run's weights over its training classes, [classes, primitives].
    class_weights: Tensor | None = None

    def __post_init__(self) -> None:
        self._head: TemporalHead | None = None

    @cached_property
    def sha256(self) -> str:
        """Of the weights file; for a run, of its own together with its backbone's."""
        backbone = self.encoder.weights.sha256
        return hash_values(backbone, hash_file(self.run.weights_path)) if self.run else backbone

    @property
    def head(self) -> TemporalHead:
        """Known once something has been embedded."""
        assert self._head is not None
        return self._head

    def _head_for(self, channels: int) -> TemporalHead:
        """Built from the width of the first features, which spares loading a backbone just to ask it."""
        if self._head is None:
            self._head = build_head(self.settings.temporal, channels).eval().requires_grad_(False)
            if self.head_state:
                load_weights(self._head, self.head_state, self.name)
        return self._head

    def embed(self, features: Iterable[Tensor]) -> Tensor:
        """Frame features, each [T, D] → embeddings [N, channels]."""
        batches = map(torch.stack, batched(features, 256))
        return torch.cat([self._head_for(batch.shape[2])(batch) for batch in batches])

    @property
    def classifier(self) -> ClassifierName:
        """The default for new classes: a run's own, the papers' for a plain backbone, and else the best."""
        if self.run:
            return self.run.training_settings().validation.classifier
        return "prototype" if self.settings.temporal.kind == "mean" else "auto"

    @property
    def reads_names(self) -> bool:
        is_aligned = self.encoder.preset == "siglip" and self.settings.temporal.kind in (
            "statistics",
            "residual",
        )
        return is_aligned and self.encoder.weights.has_text

    def name_vectors(self, names: Sequence[str]) -> Tensor:
        if not self.reads_names:
            raise CpdeError("Class names can be used only with the siglip preset, or a kinetics_modern run on it.")
        features = text_features(self.encoder.weights, names) - load_constants("siglip")["text_centre"]
        head = self._head_for(features.shape[1])
        assert isinstance(head, StatisticsHead)
        return head.name_vectors(features)


def list_models() -> list[str]:
    """The presets. `load_model` also takes timm's names, weights folders and training runs."""
    return list(PRESETS)


def load_model(
    name: str | Path,
    device: str = "auto",
    precision: Precision = "auto",
    pooling: Literal["statistics", "mean"] = "statistics",
) -> VideoModel:
    """`pooling=mean` gives the plain backbone, even that of a run, as the baseline for everything else."""
    name = str(name)
    if not preset_named(name) and Run.is_at(Path(name)):
        run = Run.open(Path(name), "video")
        weights = find_weights(str(run.folder / BACKBONE_FOLDER))
        if pooling != "mean":
            return _trained_model(run, weights, device, precision)
    else:
        weights = find_weights(name)
    encoder = FrameEncoder(weights, device, precision)
    full_name = preset_named(name) or (str(Path(name).resolve()) if Path(name).is_dir() else name)
    state = preset_head_state(encoder) if pooling == "statistics" else {}
    return VideoModel(full_name, encoder, ModelSettings(temporal=TemporalSettings(kind=pooling)), state)


def preset_head_state(encoder: FrameEncoder) -> dict[str, Tensor]:
    return under("head.", load_constants(encoder.preset)) if encoder.preset else {}


def _trained_model(run: Run, weights: Weights, device: str, precision: Precision) -> VideoModel:
    state = run.load_weights()
    tuned = under("backbone.", state)
    encoder = FrameEncoder(weights, device, precision, (tuned, hash_file(run.weights_path)) if tuned else None)
    settings = run.setting("model", ModelSettings)
    return VideoModel(
        str(run.folder.resolve()), encoder, settings, under("temporal.", state), run, state.get("head.weight")
    )
