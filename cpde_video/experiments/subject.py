"""A video run, as `cpde analyze` sees it."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cpde_core.cpde.head import HeadSettings
from cpde_core.experiments.analysis.subject import Embedded, Side, Subject, balanced_sample
from cpde_core.io.splits import Split
from cpde_core.training.runs import Run
from cpde_video.data.store import FrameStore, StoredClip
from cpde_video.experiments.stored_features import stored_features
from cpde_video.features.factory import load_model
from cpde_video.features.traced_clip import TracedClip


def video_subject(run: Run, store_folder: Path | None, split: Split, device: str) -> Subject:
    store = FrameStore.open(store_folder or Path(run.header.locations.get("store") or ""))
    model = load_model(run.folder.resolve(), device, frames=store.header.frames)
    clips: dict[Side, list[StoredClip]] = {}
    data: dict[Side, Embedded] = {}
    sides: dict[Side, Split] = {"known": "train", "new": split}
    for side, part in sides.items():
        listed = store.clips(part)
        clips[side] = balanced_sample(run, side, listed, [clip.label for clip in listed])
        embeddings = model.embed(stored_features(model, store, clips[side]))
        data[side] = Embedded([clip.label for clip in clips[side]], embeddings, model.head.primitives(embeddings))

    def heatmaps(side: Side, row: int, directions: Tensor) -> tuple[np.ndarray, Tensor]:
        """On the middle frame."""
        clip = TracedClip(model, store.read(clips[side][row].digest))
        primitives, middle = model.head.primitives(clip.embedding[None])[0], len(clip.frames) // 2
        heat = [clip.traced.heatmap(primitives @ direction)[middle] for direction in directions]
        return clip.frames[middle], torch.stack(heat)

    settings, weights = run.setting("head", HeadSettings), model.class_weights
    class_weights = weights.abs() if weights is not None and settings.absolute else weights
    return Subject(run, data, heatmaps, class_weights, settings.er.top, model.head.views)
