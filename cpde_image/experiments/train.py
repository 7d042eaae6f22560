"""Training an image model."""

from pathlib import Path

import torch
from pydantic import FilePath

from cpde_core.io.files import hash_file, hash_values
from cpde_core.training.augment import Augmentation
from cpde_core.training.loop import needs_training, train
from cpde_core.training.runs import Run, RunHeader
from cpde_core.training.settings import TrainingConfig, TrainSettings
from cpde_core.training.versions import versions
from cpde_image.backbones import load_pretrained
from cpde_image.data.array import decode_images
from cpde_image.data.catalogue import ImageDataSettings, build_catalogue
from cpde_image.examples import ImageExamples
from cpde_image.model import ModelSettings, build_method


class TrainImageConfig(ModelSettings, TrainingConfig):
    """See `configs/train_image.yaml`."""

    data: ImageDataSettings
    trainval: bool
    pretrained: FilePath | None
    augment: Augmentation


def train_image(config: TrainImageConfig) -> Run:
    catalogue = build_catalogue(config.data)
    entries, val_entries = catalogue.get("train", []), catalogue.get("val", [])
    if config.trainval:
        entries, val_entries = entries + val_entries, []
    labels, val_labels = [entry.label for entry in entries], [entry.label for entry in val_entries]
    files = [
        (entry.label, entry.path.name, entry.path.exists() and entry.path.stat().st_size)
        for entry in entries + val_entries
    ]
    recipe = config.model_dump(mode="json", include={"seed", "trainval", "augment", "train"}) | {
        "model": config.model_dump(mode="json", include=set(ModelSettings.model_fields)),
        "split": {split: sorted({entry.label for entry in part}) for split, part in catalogue.items()},
        "data": hash_values(files),
    }
    if config.pretrained:
        recipe["pretrained_sha256"] = hash_file(config.pretrained)
    splits = config.data.splits
    locations = {"root": str(config.data.root.resolve()), "splits": splits and str(Path(splits).resolve())}
    header = RunHeader(
        pipeline="image", classes=sorted(set(labels)), recipe=recipe, locations=locations, versions=versions()
    )
    run = Run(config.out, header)
    if needs_training(run, labels, val_labels or None, config):
        torch.manual_seed(config.seed)
        method = build_method(config, len(header.classes))
        if config.pretrained:
            load_pretrained(method.backbone, config.pretrained)
        size = config.image.stored_size
        training = ImageExamples(decode_images(entries, size), config.image, config.augment)
        validation = ImageExamples(decode_images(val_entries, size), config.image) if val_entries else None
        train(run, method, training, validation, config.model_copy(update={"train": _sound_settings(config)}))
    return run


def _sound_settings(config: TrainImageConfig) -> TrainSettings:
    """On a CPU, torch's bfloat16 gives wrong gradients for a strided convolution of a 1×1 map.

    Inputs of 16 pixels or fewer lead to one, so they train in float32 there.
    """
    method = config.method
    cuts = max(method.split.rows, method.split.columns) if method.name == "cpde" and method.split.weight else 1
    if config.train.precision == "mixed" and config.image.size // cuts <= 16:
        return config.train.model_copy(update={"precision": "gpu_mixed"})
    return config.train
