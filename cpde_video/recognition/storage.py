"""The recogniser's file: safetensors, with a versioned header."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.calibration import Calibration
from cpde_core.io.formats import Header
from cpde_core.io.tensor_files import load_tensors, save_tensors, under
from cpde_core.settings import Settings
from cpde_video.decoding.clip import Clip
from cpde_video.features.model import ModelSettings

Classifier = Literal["auto", "prototype", "logistic"]


class ExampleRecord(Settings):
    label: str
    name: str
    digest: str
    seconds: float | None


@dataclass(frozen=True)
class Example:
    record: ExampleRecord
    features: Tensor  # [T, D], from the backbone
    thumbnails: Clip | None


class RecognizerHeader(Header):
    FORMAT = "cpde recogniser"
    VERSION = 1

    model: str
    model_sha256: str
    settings: ModelSettings
    precision: Literal["float32", "bfloat16"]
    classifier: Classifier
    calibration: Calibration
    examples: list[ExampleRecord] = Field(min_length=2)


@dataclass(frozen=True)
class StoredRecognizer:
    header: RecognizerHeader
    examples: list[Example]
    # A preset's constants travel with the examples, so that a later release's cannot change the answers.
    head_state: dict[str, Tensor]
    name_vectors: Tensor | None

    def save(self, path: Path) -> None:
        tensors = {f"head.{name}": value for name, value in self.head_state.items()}
        tensors["features"] = torch.stack([example.features for example in self.examples])
        if self.name_vectors is not None:
            tensors["name_vectors"] = self.name_vectors
        for number, example in enumerate(self.examples):
            if example.thumbnails:
                tensors[f"thumbnails.{number}"] = torch.frombuffer(
                    bytearray(example.thumbnails.pack()), dtype=torch.uint8
                )
        save_tensors(path, self.header, tensors)

    @classmethod
    def load(cls, path: Path) -> "StoredRecognizer":
        header, tensors = load_tensors(path, RecognizerHeader)
        if len(tensors.get("features", ())) != len(header.examples):
            raise CpdeError(f"{path} is damaged: it does not have the features of each example.")
        thumbnails = {
            int(key): Clip.unpack(data.numpy().tobytes()) for key, data in under("thumbnails.", tensors).items()
        }
        examples = [
            Example(record, tensors["features"][number], thumbnails.get(number))
            for number, record in enumerate(header.examples)
        ]
        return cls(header, examples, under("head.", tensors), tensors.get("name_vectors"))
