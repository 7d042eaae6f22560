"""Few-shot episodes on a frame store."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from torch import Tensor

from cpde_core.experiments.results import EvaluationConfig, Results
from cpde_core.reports.progress import progress
from cpde_video.data.store import FrameStore, StoredClip
from cpde_video.features.encoder import FrameEncoder, Precision
from cpde_video.features.model import load_model


class EvaluateVideoConfig(EvaluationConfig):
    """See `configs/evaluate_video.yaml`."""

    model: str
    store: Path
    names: bool
    pooling: Literal["statistics", "mean"]
    separate_groups: bool
    device: str
    precision: Precision


def stored_features(encoder: FrameEncoder, store: FrameStore, clips: Sequence[StoredClip]) -> Iterator[Tensor]:
    """Each clip passes through the backbone once, and never again while the cache lasts."""
    features = encoder.encode((store.read(clip.digest) for clip in clips), len(clips), cached=True)
    return iter(progress(features, "Embedding", "clips", total=len(clips)))


def evaluate_video(config: EvaluateVideoConfig) -> Results:
    store = FrameStore.open(config.store)
    clips, missing = store.clips(config.split), store.missing(config.split)
    labels = [clip.label for clip in clips]
    groups = [clip.group or clip.digest for clip in clips] if config.separate_groups else None
    config.check(labels, groups)
    model = load_model(config.model, config.device, config.precision, config.pooling)
    config = config.for_model(model.classifier)
    config.check_new_to(model.run, labels)
    name_vectors = model.name_vectors(sorted(set(labels))) if config.names else None
    embeddings = model.embed(stored_features(model.encoder, store, clips))
    results = config.evaluate(
        embeddings,
        labels,
        groups=groups,
        views=model.head.views,
        name_vectors=name_vectors,
    )
    title = (
        f"{config.model}{', plain mean of frames' * (config.pooling == 'mean')}"
        f"{', WITH CLASS NAMES as evidence' * config.names}; "
        f"{config.split} split, {len(clips)} clips, {len(missing)} missing; "
        f"source videos {'kept apart' if groups else 'not kept apart'}"
    )
    details = {
        "model": {"name": model.name, "sha256": model.sha256, "precision": model.encoder.precision},
        "frames": store.header.frames,
        "short_side": store.header.short_side,
        "clips_used": len(clips),
        "clips_missing": len(missing),
        "missing": [clip.name for clip in missing],
        "clips": [clip.name for clip in clips],
    }
    return Results(config, results, title, model.run, details)
