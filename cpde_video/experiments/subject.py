"""A video run, as `cpde analyze` sees it."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cpde_core.cpde.head import HeadSettings
from cpde_core.experiments.analysis.subject import Embedded, Side, Subject
from cpde_core.io.splits import Split
from cpde_core.training.runs import Run
from cpde_video.data.store import FrameStore, StoredClip
from cpde_video.experiments.evaluate import stored_features
from cpde_video.features.model import load_model
from cpde_video.recognition.explain import TracedClip


class VideoSubject(Subject):
    def __init__(self, run: Run, store: Path | None, split: Split, device: str) -> None:
        self.run = run
        self.store = FrameStore.open(store or Path(run.header.locations.get("store") or ""))
        self.model = load_model(run.folder.resolve(), device)
        self.clips: dict[Side, list[StoredClip]] = {}
        self.data = {}
        sides: dict[Side, Split] = {"known": "train", "new": split}
        for side, part in sides.items():
            clips = self.store.clips(part)
            self.clips[side] = clips = self.sample(clips, [clip.label for clip in clips], side)
            embeddings = self.model.embed(stored_features(self.model.encoder, self.store, clips))
            self.data[side] = Embedded(
                [clip.label for clip in clips], embeddings, self.model.head.primitives(embeddings)
            )
        settings, weights = run.setting("head", HeadSettings), self.model.class_weights
        self.class_weights = weights.abs() if weights is not None and settings.absolute else weights
        self.top = settings.er.top
        self.views = self.model.head.views

    def heatmaps(self, side: Side, row: int, directions: Tensor) -> tuple[np.ndarray, Tensor]:
        """On the middle frame."""
        clip = TracedClip(self.model, self.store.read(self.clips[side][row].digest))
        primitives, middle = self.model.head.primitives(clip.embedding[None])[0], len(clip.frames) // 2
        heat = [clip.traced.heatmap(primitives @ direction)[middle] for direction in directions]
        return clip.frames[middle], torch.stack(heat)
