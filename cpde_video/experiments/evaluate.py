"""Few-shot episodes on a frame store."""

from pathlib import Path

import torch

from cpde_core.experiments.results import EvaluationConfig, Results
from cpde_core.fewshot.matching.scorer import MATCHERS
from cpde_video.data.store import FrameStore
from cpde_video.experiments.notices import notices
from cpde_video.experiments.stored_features import stored_features
from cpde_video.features.adaptation import adapted
from cpde_video.features.encoder import Precision
from cpde_video.features.factory import Pooling, load_model
from cpde_video.features.preprocessing import Crop


class EvaluateVideoConfig(EvaluationConfig):
    """See `configs/evaluate_video.yaml`."""

    model: str
    store: Path
    names: bool
    unlabelled: bool
    pooling: Pooling
    crop: Crop | None
    separate_groups: bool
    device: str
    precision: Precision


def evaluate_video(config: EvaluateVideoConfig) -> Results:
    store = FrameStore.open(config.store)
    clips, missing = store.clips(config.split), store.missing(config.split)
    labels = [clip.label for clip in clips]
    groups = [clip.group or clip.digest for clip in clips] if config.separate_groups else None
    config.check(labels, groups)
    stored = store.header.model_dump(include={"frames", "short_side"})
    model = load_model(config.model, config.device, config.precision, config.pooling, crop=config.crop, **stored)
    config = config.for_model(model.classifier)
    config.check_new_to(model.run, labels)
    names = model.class_names(model.name_vectors(sorted(set(labels)))) if config.names else None
    if config.unlabelled:
        model = adapted(model, stored_features(model, store, clips))
    features = stored_features(model, store, clips)
    is_matched = config.classifier in tuple(MATCHERS)
    embeddings = torch.stack(list(map(model.frame_vectors, features))) if is_matched else model.embed(features)
    results = config.evaluate(embeddings, labels, groups=groups, views=model.head.views, names=names)
    how = [config.model]
    if config.pooling == "mean":
        how.append("plain mean of frames")
    if config.names:
        how.append("WITH CLASS NAMES as evidence")
    if config.unlabelled:
        how.append("ADAPTED to the split's own clips, without their labels")
    title = (
        f"{', '.join(how)}; "
        f"{config.split} split, {len(clips)} clips, {len(missing)} missing; "
        f"source videos {'kept apart' if groups else 'not kept apart'}"
    )
    details = {
        "model": {"name": model.name, "sha256": model.sha256, "precision": model.encoder.precision},
        **stored,
        "crop": model.preprocessing.crop,
        "clips_used": len(clips),
        "clips_missing": len(missing),
        "missing": [clip.name for clip in missing],
        "clips": [clip.name for clip in clips],
    }
    return Results(config, results, title, model.run, details, list(notices(model, store, clips)))
