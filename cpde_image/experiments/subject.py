"""An image run, as `cpde analyze` sees it."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cpde_core.experiments.analysis.subject import Embedded, Side, Subject, balanced_sample
from cpde_core.io.splits import Split
from cpde_core.reports.pages import as_picture
from cpde_core.training.hardware import choose_device
from cpde_core.training.runs import Run
from cpde_image.corl.gallery import component_gallery
from cpde_image.cpde.method import CpdeMethod
from cpde_image.data.catalogue import ImageDataSettings
from cpde_image.examples import ImageExamples
from cpde_image.experiments.evaluate import all_inputs, examples_for, split_entries
from cpde_image.model import ModelSettings, load_method


def image_subject(run: Run, root: Path | None, split: Split, device_name: str) -> Subject:
    device = choose_device(device_name)
    method = load_method(run, device).requires_grad_(False)
    locations = run.header.locations
    splits = None if root else locations.get("splits")
    source = ImageDataSettings(root=root or Path(locations.get("root") or ""), splits=splits, seed=0, standard=None)
    channels = run.setting("model", ModelSettings).network.channels[-1]
    examples: dict[Side, ImageExamples] = {}
    data: dict[Side, Embedded] = {}
    sides: dict[Side, Split] = {"known": "train", "new": split}
    for side, part in sides.items():
        entries = split_entries(run, source, part)
        examples[side] = examples_for(run, balanced_sample(run, side, entries, [entry.label for entry in entries]))
        embeddings = method.embed_all(all_inputs(examples[side], device))
        # Every method's embedding ends with the backbone's pooled channels, which CORL normalises.
        data[side] = Embedded(examples[side].labels, embeddings, embeddings[:, -channels:])

    def heatmaps(side: Side, row: int, directions: Tensor) -> tuple[np.ndarray, Tensor]:
        [inputs] = examples[side].plain_batches([torch.tensor([row])], device)
        return _picture(examples[side], row), torch.tensordot(directions, method.backbone(inputs)[0].cpu(), 1)

    if isinstance(method, CpdeMethod):
        return Subject(run, data, heatmaps, method.head.class_weights.cpu(), method.head.settings.er.top)
    if not method.has_components:
        return Subject(run, data, heatmaps)
    new = examples["new"]
    gallery = component_gallery(method, all_inputs(new, device), new.labels, partial(_picture, new))
    return Subject(run, data, heatmaps, component_figure=gallery)


def _picture(examples: ImageExamples, row: int) -> np.ndarray:
    return as_picture(examples.centre_views(examples.load([row]).permute(0, 3, 1, 2))[0])
