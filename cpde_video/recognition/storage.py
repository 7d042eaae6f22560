"""The recogniser's file: safetensors, with a versioned header."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.calibration import Calibration
from cpde_core.io.files import keep_copy
from cpde_core.io.formats import Header
from cpde_core.io.outputs import check_output
from cpde_core.io.tensor_files import load_tensors, save_tensors, under, within
from cpde_core.settings import Settings
from cpde_video.decoding.clip import Clip
from cpde_video.features.encoder import Precision
from cpde_video.features.factory import load_model, with_constants
from cpde_video.features.heads.recipe import Recipe
from cpde_video.features.heads.statistics import StatisticsHead
from cpde_video.features.model import VideoModel
from cpde_video.features.preprocessing import Preprocessing
from cpde_video.features.version_1 import head_from_version_1
from cpde_video.recognition.examples import Example, Origin, classes_of
from cpde_video.recognition.footage_storage import FootageModelRecord, VideoRecord, model_tensors, video_tensors
from cpde_video.recognition.knowledge import Classifier, Knowledge

logger = logging.getLogger(__name__)


class ExampleRecord(Settings):
    label: str | None
    name: str
    digest: str
    seconds: float | None
    origin: Origin | None = None


def _from_version_1(fields: dict[str, Any], tensors: dict[str, Any]) -> None:
    settings, head = fields.pop("settings"), under("head.", tensors)
    channels = tensors["features"].shape[2]
    # No motion was measured, and no blanks were seen, so nothing is vetoed.
    tensors["features"] = F.pad(tensors["features"], (0, 1))
    fields["preprocessing"] = {"frames": settings["frames"], "short_side": settings["short_side"], "crop": "centre"}
    fields["recipe"] = None
    if settings["temporal"]["kind"] == "statistics":
        recipe, head = head_from_version_1(head, channels, settings["frames"])
        fields["recipe"] = recipe.model_dump()
    tensors |= within("head.", head)
    fields["calibration"]["logit_scale"] = fields["calibration"].pop("sharpness")
    if "name_vectors" in tensors:
        tensors["name_vectors"] = tensors["name_vectors"][:, :channels]


class RecognizerHeader(Header):
    FORMAT = "cpde recogniser"
    VERSION = 2
    MIGRATIONS: ClassVar = {1: _from_version_1}

    model: str
    model_sha256: str
    preprocessing: Preprocessing
    recipe: Recipe | None  # None leaves a run its own
    precision: Precision
    classifier: Classifier
    calibration: Calibration
    examples: list[ExampleRecord] = Field(min_length=1)
    background: tuple[ExampleRecord, ...] = ()
    videos: tuple[VideoRecord, ...] = ()
    footage_model: FootageModelRecord | None = None


@dataclass(frozen=True)
class StoredRecognizer:
    header: RecognizerHeader
    knowledge: Knowledge
    # The head's constants travel with the examples, so that a later release's cannot change the answers.
    constants: dict[str, Tensor]

    @classmethod
    def of(cls, model: VideoModel, knowledge: Knowledge, calibration: Calibration) -> Self:
        own_head = model.head if isinstance(model.head, StatisticsHead) and not model.run else None
        header = RecognizerHeader(
            model=model.name,
            model_sha256=model.sha256,
            preprocessing=model.preprocessing,
            recipe=own_head.recipe if own_head else None,
            precision=model.encoder.precision,
            classifier=knowledge.classifier,
            calibration=calibration,
            examples=[ExampleRecord.model_validate(each, from_attributes=True) for each in knowledge.examples],
            background=tuple(ExampleRecord.model_validate(each, from_attributes=True) for each in knowledge.background),
            videos=tuple(map(VideoRecord.of, knowledge.videos)),
            footage_model=FootageModelRecord.of(knowledge.footage_model) if knowledge.footage_model else None,
        )
        state = own_head.state_dict() if own_head else {}
        return cls(header, knowledge, {name: value for name, value in state.items() if value.any()})

    @classmethod
    def load(cls, path: Path) -> Self:
        header, tensors = load_tensors(path, RecognizerHeader)
        records = [*header.examples, *header.background]
        if len(tensors.get("features", ())) != len(records):
            raise CpdeError(f"{path} is damaged: it does not have the features of each example.")
        thumbnails = {
            int(key): Clip.unpack(data.numpy().tobytes()) for key, data in under("thumbnails.", tensors).items()
        }
        examples = tuple(
            Example(**dict(record), features=tensors["features"][number], thumbnails=thumbnails.get(number))
            for number, record in enumerate(records)
        )
        name_vectors = dict(zip(classes_of(examples), tensors.get("name_vectors", ()), strict=False))
        knowledge = Knowledge(
            examples=examples[: len(header.examples)],
            classifier=header.classifier,
            name_vectors=name_vectors,
            blanks=tensors.get("blanks", torch.empty(0)),
            videos=tuple(record.video(tensors) for record in header.videos),
            background=examples[len(header.examples) :],
            footage_model=header.footage_model.model(under("footage.", tensors)) if header.footage_model else None,
        )
        return cls(header, knowledge, under("head.", tensors))

    def save(self, path: Path) -> None:
        """A recogniser may be the only copy of its examples, so one that would lose some is kept beside the new."""
        knowledge = self.knowledge
        if (earlier := replaceable_recognizer(path)) and (loss := _loss(earlier.knowledge, knowledge)):
            backup = keep_copy(path, lambda number: f"{path.name}.{number}.bak")
            logger.warning("The earlier file has %s that the new one lacks. It is now %s.", loss, backup)
        tensors = within("head.", self.constants)
        tensors["features"] = torch.stack([example.features for example in knowledge.for_clips.examples])
        for video in knowledge.videos:
            tensors |= video_tensors(video)
        if knowledge.footage_model:
            tensors |= within("footage.", model_tensors(knowledge.footage_model))
        tensors["blanks"] = knowledge.blanks
        if knowledge.name_vectors:
            tensors["name_vectors"] = torch.stack([knowledge.name_vectors[label] for label in knowledge.classes])
        for number, example in enumerate(knowledge.examples):
            if example.thumbnails:
                tensors[f"thumbnails.{number}"] = torch.frombuffer(
                    bytearray(example.thumbnails.pack()), dtype=torch.uint8
                )
        save_tensors(path, self.header, tensors)

    def model(self, path: Path, location: str | Path | None, device: str, precision: Precision) -> VideoModel:
        """The model that the examples were embedded by. `location` says where its weights have moved to."""
        header = self.header
        if location is None and Path(header.model).is_absolute() and not Path(header.model).is_dir():
            raise CpdeError(
                f"{path} was made with the model in {header.model}, which is not on this machine. "
                "Copy that folder here, and name it with --model."
            )
        load = partial(load_model, location or header.model, device, **dict(header.preprocessing))
        model = load(precision=precision)
        if model.sha256 != header.model_sha256:
            raise CpdeError(
                f"{path} was made with {header.model} (hash {header.model_sha256[:12]}), but the weights of "
                f"{model.name} differ (hash {model.sha256[:12]}). "
                "Name the original weights with --model, or learn again."
            )
        # Only the presets are shown to give features that agree in all precisions.
        if not model.encoder.preset and model.encoder.precision != header.precision:
            if precision != "auto":
                raise CpdeError(f"{path} was made in {header.precision}. To change that, learn again from the clips.")
            model = load(precision=header.precision)
        return with_constants(model, header.recipe, self.constants, path) if header.recipe else model


def replaceable_recognizer(path: Path) -> StoredRecognizer | None:
    """What `path` holds, if anything. All but a whole recogniser is not ours to overwrite."""
    check_output(path, signature=RecognizerHeader.FORMAT)
    if not path.exists() or not path.stat().st_size:
        return None
    try:
        return StoredRecognizer.load(path)
    except CpdeError as error:
        raise CpdeError(f"{error} It is left as it is. Choose another name.") from error


def _loss(earlier: Knowledge, later: Knowledge) -> str | None:
    kept = {example.digest: example for example in later.examples}
    if dropped := sum(example.digest not in kept for example in earlier.examples):
        return f"{dropped} examples" if dropped > 1 else "an example"
    is_stripped = any(each.thumbnails and not kept[each.digest].thumbnails for each in earlier.examples)
    return "thumbnails" if is_stripped else None
