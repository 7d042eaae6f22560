"""Few-shot episodes on images."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.experiments.results import EvaluationConfig, Results
from cpde_core.io.splits import Split
from cpde_core.memory import reporting_out_of_memory
from cpde_core.reports.progress import progress
from cpde_core.training.hardware import choose_device
from cpde_core.training.runs import Run
from cpde_image.corl.method import CorlMethod
from cpde_image.data.array import decode_images
from cpde_image.data.catalogue import ImageDataSettings, build_catalogue
from cpde_image.data.entry import ImageEntry
from cpde_image.examples import ImageExamples
from cpde_image.model import ModelSettings, load_method

_PRETRAINED_NOTICE = (
    "The backbone was pretrained, perhaps on these classes. ImageNet holds miniImageNet and many birds."
)


class EvaluateImageConfig(EvaluationConfig):
    """See `configs/evaluate_image.yaml`."""

    model: Path
    data: ImageDataSettings
    device: str


def split_entries(run: Run, data: ImageDataSettings, split: Split) -> list[ImageEntry]:
    if entries := build_catalogue(data, run.header.recipe.get("split")).get(split):
        return entries
    raise CpdeError(f"{data.root} has no {split} split. Give a {split} list, or choose another `split=`.")


def examples_for(run: Run, entries: list[ImageEntry]) -> ImageExamples:
    settings = run.setting("model", ModelSettings).image
    return ImageExamples(decode_images(entries, settings.stored_size), settings)


def all_inputs(examples: ImageExamples, device: torch.device) -> Iterator[Tensor]:
    batches = torch.arange(len(examples)).split(64)
    return iter(progress(examples.plain_batches(batches, device), "Embedding", "batches", total=len(batches)))


@reporting_out_of_memory("Close other programs, or give device=cpu if that was the GPU.")
def evaluate_image(config: EvaluateImageConfig) -> Results:
    run, device = Run.open(config.model, "image"), choose_device(config.device)
    config = config.for_model(run.training_settings().validation.classifier)
    entries = split_entries(run, config.data, config.split)
    labels = [entry.label for entry in entries]
    config.check(labels)
    config.check_new_to(run, labels)
    method, examples = load_method(run, device), examples_for(run, entries)
    results = config.evaluate(method.embed_all(all_inputs(examples, device)), examples.labels)
    damaged = examples.array.damaged
    title = f"{config.model}; {config.split} split, {len(examples)} images, {len(damaged)} damaged"
    details = {
        "classes": examples.classes,
        "images_used": len(examples),
        "images_missing": len(damaged),
        "missing": damaged,
    }
    if isinstance(method, CorlMethod):
        details["dictionary_usage"] = usage = method.usage(all_inputs(examples, device))
        title += "".join(f"; {share:.0f}% of {name} used" for name, share in usage.items())
    notices = [_PRETRAINED_NOTICE] if "pretrained_sha256" in run.header.recipe else []
    return Results(config, results, title, run, details, notices)
