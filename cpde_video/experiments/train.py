"""Training a video model from a frame store."""

import logging
from functools import partial
from pathlib import Path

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
from cpde_video.backbones.weights import find_weights
from cpde_video.data.store import FrameStore, StoredClip
from cpde_video.experiments.evaluate import stored_features
from cpde_video.experiments.examples import FeatureExamples, FrameExamples
from cpde_video.experiments.method import VideoMethod
from cpde_video.features.encoder import FrameEncoder
from cpde_video.features.heads import TemporalSettings, build_head
from cpde_video.features.model import BACKBONE_FOLDER, ModelSettings, preset_head_state

logger = logging.getLogger(__name__)


class TrainVideoConfig(TrainingConfig):
    """See `configs/train_video.yaml`."""

    store: Path
    backbone: str
    frozen: bool
    temporal: TemporalSettings
    augment: Augmentation
    head: HeadSettings


def train_video(config: TrainVideoConfig) -> Run:
    store = FrameStore.open(config.store)
    splits = _training_clips(store), store.clips("val")
    labels, val_labels = ([clip.label for clip in clips] for clips in splits)
    encoder = FrameEncoder(find_weights(config.backbone), config.hardware.device)
    model = ModelSettings(temporal=config.temporal, frames=store.header.frames, short_side=store.header.short_side)
    recipe = config.model_dump(mode="json", include={"seed", "frozen", "augment", "head", "train"}) | {
        "model": model.model_dump(),
        "backbone_sha256": encoder.weights.sha256,
        "data": hash_values([(clip.label, clip.digest) for clips in splits for clip in clips]),
    }
    locations: dict[str, str | None] = {"store": str(config.store.resolve()), "backbone": config.backbone}
    header = RunHeader(
        pipeline="video", classes=sorted(set(labels)), recipe=recipe, locations=locations, versions=versions()
    )
    run = Run(config.out, header)
    if needs_training(run, labels, val_labels, config):
        method, training, validation = _assemble(config, encoder, store, splits)
        add_files = partial(encoder.weights.copy_to, run.folder / BACKBONE_FOLDER)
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


def _assemble(
    config: TrainVideoConfig, encoder: FrameEncoder, store: FrameStore, splits: tuple[list[StoredClip], ...]
) -> tuple[VideoMethod, Examples, Examples]:
    examples: list[Examples] = []
    if config.frozen:
        backbone = None
        for clips in splits:
            features = torch.stack(list(stored_features(encoder, store, clips)))
            examples.append(FeatureExamples(features, [clip.label for clip in clips]))
        channels = features.shape[2]
    else:
        from cpde_video.backbones.networks import load_backbone

        backbone = load_backbone(encoder.weights)
        examples += [FrameExamples(store, clips, backbone.size, config.augment) for clips in splits]
        channels = backbone.channels
    training, validation = examples
    torch.manual_seed(config.seed)
    temporal = build_head(config.temporal, channels)
    if temporal.order_channels:
        temporal.load_state_dict(preset_head_state(encoder), strict=False)
    primitive_count = temporal.primitives(temporal(torch.zeros(1, 2, channels))).shape[1]
    head = PrimitiveHead(primitive_count, len(training.classes), config.head)
    return VideoMethod(backbone, temporal, head), training, validation
