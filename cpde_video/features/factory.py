"""The one factory that makes a model from any name."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from torch import Tensor

from cpde_core.io.cache import remembered_hash
from cpde_core.io.files import hash_values
from cpde_core.io.tensor_files import load_weights, under
from cpde_core.settings import Settings
from cpde_core.training.runs import Run
from cpde_video.backbones.presets import preset_named
from cpde_video.backbones.registry import find_backbone
from cpde_video.decoding.source import MAX_SAMPLED_FRAMES
from cpde_video.features.constants import Constants, load_constants
from cpde_video.features.encoder import FrameEncoder, Precision, TunedWeights
from cpde_video.features.heads.base import TemporalHead
from cpde_video.features.heads.recipe import Recipe
from cpde_video.features.heads.registry import OwnHead, Temporal, TemporalSettings, build_head
from cpde_video.features.heads.statistics import StatisticsHead
from cpde_video.features.model import VideoModel
from cpde_video.features.preprocessing import Crop, Preprocessing
from cpde_video.features.version_1 import head_from_version_1

Pooling = Literal["statistics", "mean"]

# The folder of a run that holds its backbone as it was before training.
BACKBONE_FOLDER = "backbone"


class TrainedSettings(Settings):
    """The `model` in a run's recipe."""

    temporal: Temporal
    frames: int = Field(ge=1, le=MAX_SAMPLED_FRAMES)
    short_side: int = Field(ge=16, le=1080)
    crop: Crop = "centre"
    recipe: Recipe | None = None  # of a head with views


def load_model(
    name: str | Path,
    device: str = "auto",
    precision: Precision = "auto",
    pooling: Pooling = "statistics",
    **preprocessing: Any,
) -> VideoModel:
    """From a preset, a model's name, or the folder of weights or of a run.

    Args:
        pooling: `mean` gives the plain backbone on the papers' crop, even that of a run, as the baseline.
        preprocessing: Fields of `Preprocessing` that replace the model's own, unless they are None.
    """
    name, changes = str(name), {key: value for key, value in preprocessing.items() if value is not None}
    run = Run.open(Path(name), "video") if not preset_named(name) and Run.is_at(Path(name)) else None
    if run and pooling != "mean":
        return _trained_model(run, device, precision, changes)
    backbone = find_backbone(str(run.folder / BACKBONE_FOLDER) if run else name)
    own = {"frames": backbone.frames, "crop": "centre" if pooling == "mean" else "motion"}
    chosen = Preprocessing.parse(own | changes)
    encoder, preset = FrameEncoder(backbone, chosen.frames, device, precision), preset_named(name)
    return VideoModel(
        name=preset.name if preset else str(Path(name).resolve()) if Path(name).is_dir() else name,
        sha256=backbone.weights.sha256,
        preprocessing=chosen,
        encoder=encoder,
        head=untrained_head(TemporalSettings(kind=pooling), encoder).eval().requires_grad_(False),
        classifier="prototype" if pooling == "mean" else "ridge",
    )


def untrained_head(settings: Temporal, encoder: FrameEncoder) -> TemporalHead:
    """With the preset's constants, if it takes any."""
    constants = load_constants(encoder) if settings.has_views else Constants(Recipe(), {})
    head = build_head(settings, encoder.backbone.layout, encoder.frames, constants.recipe)
    head.load_state_dict(constants.head_state, strict=False)
    return head


def with_constants(model: VideoModel, recipe: Recipe, constants: dict[str, Tensor], source: object) -> VideoModel:
    """The same pretrained model, with a recogniser's own constants."""
    head = StatisticsHead(model.encoder.backbone.layout, model.preprocessing.frames, recipe)
    load_weights(head, head.state_dict() | constants, source)
    return replace(model, head=head.eval())


def _trained_model(run: Run, device: str, precision: Precision, changes: dict[str, object]) -> VideoModel:
    backbone, state = find_backbone(str(run.folder / BACKBONE_FOLDER)), run.load_weights()
    settings, sha256 = run.setting("model", TrainedSettings), remembered_hash(run.weights_path)
    if isinstance(settings.temporal, OwnHead):
        settings.temporal.check_trusted(run.folder)
    tuned = TunedWeights(tuned_state, sha256, run.folder) if (tuned_state := under("backbone.", state)) else None
    preprocessing = Preprocessing.parse(settings.model_dump(include={"frames", "short_side", "crop"}) | changes)
    recipe, head_state = settings.recipe, under("temporal.", state)
    if recipe is None and settings.temporal.has_views:
        recipe, head_state = head_from_version_1(head_state, backbone.layout.pooled, settings.frames)
    head = build_head(settings.temporal, backbone.layout, preprocessing.frames, recipe)
    load_weights(head, head_state, run.folder)
    return VideoModel(
        name=str(run.folder.resolve()),
        sha256=hash_values(backbone.weights.sha256, sha256),
        preprocessing=preprocessing,
        encoder=FrameEncoder(backbone, preprocessing.frames, device, precision, tuned),
        head=head.eval().requires_grad_(False),
        classifier=run.training_settings().validation.classifier,
        run=run,
        class_weights=state.get("head.weight"),
    )
