"""Training a video model from a frame store."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import torch

from cpde_core.cpde.head import HeadSettings, PrimitiveHead
from cpde_core.errors import CpdeError
from cpde_core.io.files import hash_values
from cpde_core.training.augment import Augmentation
from cpde_core.training.loop import needs_training, train
from cpde_core.training.method import Examples
from cpde_core.training.runs import Run, RunHeader
from cpde_core.training.settings import TrainingConfig
from cpde_core.training.versions import versions
from cpde_video.data.store import FrameStore, StoredClip
from cpde_video.experiments.examples import FeatureExamples, FrameExamples
from cpde_video.experiments.method import VideoMethod
from cpde_video.experiments.stored_features import stored_features
from cpde_video.features.constants import load_constants
from cpde_video.features.factory import BACKBONE_FOLDER, TrainedSettings, load_model, untrained_head
from cpde_video.features.heads.registry import Temporal
from cpde_video.features.model import VideoModel
from cpde_video.features.preprocessing import Crop

logger = logging.getLogger(__name__)


class TrainVideoConfig(TrainingConfig):
    """See `configs/train_video.yaml`."""

    store: Path
    backbone: str
    frozen: bool
    crop: Crop
    temporal: Temporal
    augment: Augmentation
    head: HeadSettings


def train_video(config: TrainVideoConfig) -> Run:
    store = FrameStore.open(config.store)
    splits = _training_clips(store), store.clips("val")
    labels, val_labels = ([clip.label for clip in clips] for clips in splits)
    if config.crop != "centre" and not config.frozen:
        raise CpdeError("End-to-end training crops at random, and is evaluated at the centre. Give crop=centre.")
    stored = store.header.model_dump(include={"frames", "short_side"})
    pretrained = load_model(config.backbone, config.hardware.device, pooling="mean", crop=config.crop, **stored)
    weights = pretrained.encoder.backbone.weights
    recipe = config.model_dump(mode="json", include={"seed", "frozen", "augment", "head", "train"}) | {
        "model": _trained_settings(config, pretrained),
        "backbone_sha256": weights.sha256,
        "data": hash_values([(clip.label, clip.digest) for clips in splits for clip in clips]),
    }
    locations: dict[str, str | None] = {"store": str(config.store.resolve()), "backbone": config.backbone}
    header = RunHeader(
        pipeline="video", classes=sorted(set(labels)), recipe=recipe, locations=locations, versions=versions()
    )
    run = Run(config.out, header)
    if needs_training(run, labels, val_labels, config):
        method, training, validation = _assemble(config, pretrained, store, splits)
        add_files = partial(weights.copy_to, run.folder / BACKBONE_FOLDER)
        train(run, method, training, validation, config, add_files)
    return run


def _training_clips(store: FrameStore) -> list[StoredClip]:
    held_out = {clip.digest for clip in store.header.clips if clip.split != "train"}
    listed = store.clips("train")
    clips = [clip for clip in listed if clip.digest not in held_out]
    if not clips:
        raise CpdeError("Every training clip is a copy of a validation or test clip.")
    if len(clips) < len(listed):
        logger.warning("Leaving out %d training clips that are copies of held-out ones.", len(listed) - len(clips))
    return clips


def _trained_settings(config: TrainVideoConfig, pretrained: VideoModel) -> dict[str, Any]:
    """Only a head with views has a recipe, and only a frozen backbone another crop than the paper's."""
    preprocessing, encoder = pretrained.preprocessing, pretrained.encoder
    settings = TrainedSettings(
        temporal=config.temporal,
        frames=preprocessing.frames,
        short_side=preprocessing.short_side,
        crop=preprocessing.crop,
        recipe=load_constants(encoder).recipe if config.temporal.has_views else None,
    )
    return settings.model_dump(mode="json", exclude_defaults=True) | {"temporal": config.temporal.model_dump()}


def _assemble(
    config: TrainVideoConfig, pretrained: VideoModel, store: FrameStore, splits: tuple[list[StoredClip], ...]
) -> tuple[VideoMethod, Examples, Examples]:
    backbone = pretrained.encoder.backbone

    def examples(clips: list[StoredClip]) -> Examples:
        if not config.frozen:
            return FrameExamples(store, clips, backbone.size, config.augment)
        features = torch.stack(list(stored_features(pretrained, store, clips)))
        return FeatureExamples(features, [clip.label for clip in clips])

    training, validation = map(examples, splits)
    network = None if config.frozen else backbone.load(store.header.frames)
    torch.manual_seed(config.seed)
    temporal = untrained_head(config.temporal, pretrained.encoder)
    primitive_count = temporal.primitives(
        temporal(torch.zeros(1, store.header.frames, backbone.layout.channels))
    ).shape[1]
    head = PrimitiveHead(primitive_count, len(training.classes), config.head)
    return VideoMethod(network, temporal, head), training, validation
