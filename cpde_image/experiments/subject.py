"""An image run, as `cpde analyze` sees it."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cpde_core.experiments.analysis.subject import Embedded, FigureWithData, Side, Subject
from cpde_core.io.splits import Split
from cpde_core.reports.pages import as_picture
from cpde_core.training.hardware import choose_device
from cpde_core.training.runs import Run
from cpde_image.corl.gallery import component_gallery
from cpde_image.corl.method import CorlMethod
from cpde_image.cpde.method import CpdeMethod
from cpde_image.data.catalogue import ImageDataSettings
from cpde_image.examples import ImageExamples
from cpde_image.experiments.evaluate import all_inputs, examples_for, split_entries
from cpde_image.model import ModelSettings, load_method


class ImageSubject(Subject):
    def __init__(self, run: Run, root: Path | None, split: Split, device: str) -> None:
        self.run = run
        self.device = choose_device(device)
        self.method = load_method(run, self.device).requires_grad_(False)
        locations = run.header.locations
        splits = None if root else locations.get("splits")
        data = ImageDataSettings(root=root or Path(locations.get("root") or ""), splits=splits, seed=0, standard=None)
        channels = run.setting("model", ModelSettings).network.channels[-1]
        self.examples: dict[Side, ImageExamples] = {}
        self.data = {}
        sides: dict[Side, Split] = {"known": "train", "new": split}
        for side, part in sides.items():
            entries = split_entries(run, data, part)
            examples = examples_for(run, self.sample(entries, [entry.label for entry in entries], side))
            embeddings = self.method.embed_all(all_inputs(examples, self.device))
            self.examples[side] = examples
            # Every method's embedding ends with the backbone's pooled channels.
            self.data[side] = Embedded(examples.labels, embeddings, embeddings[:, -channels:])
        if isinstance(self.method, CpdeMethod):
            self.class_weights = self.method.head.class_weights.cpu()
            self.top = self.method.head.settings.er.top

    def picture(self, side: Side, row: int) -> np.ndarray:
        examples = self.examples[side]
        return as_picture(examples.centre_views(examples.load([row]).permute(0, 3, 1, 2))[0])

    def heatmaps(self, side: Side, row: int, directions: Tensor) -> tuple[np.ndarray, Tensor]:
        [inputs] = self.examples[side].plain_batches([torch.tensor([row])], self.device)
        return self.picture(side, row), torch.tensordot(directions, self.method.backbone(inputs)[0].cpu(), 1)

    def component_plate(self) -> FigureWithData | None:
        if not isinstance(self.method, CorlMethod) or self.method.components is None:
            return None
        examples = self.examples["new"]
        batches = all_inputs(examples, self.device)
        return component_gallery(self.method, batches, examples.labels, lambda row: self.picture("new", row))
