"""The folder that a training run leaves. Evaluation needs nothing else."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from torch import Tensor

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.files import holds_files, sole_writer, write_file
from cpde_core.io.formats import Header
from cpde_core.io.tensor_files import load_tensors, save_tensors
from cpde_core.settings import Settings
from cpde_core.training.settings import TrainSettings

logger = logging.getLogger(__name__)

M = TypeVar("M", bound=Settings)


def _run_from_version_1(fields: dict[str, Any], tensors: dict[str, Any]) -> None:
    """Name the settings that had no alternative, so that the same command still describes the same run."""
    fields["recipe"]["train"] |= {"optimizer": "sgd", "episodic": None}


def _run_from_version_2(fields: dict[str, Any], tensors: dict[str, Any]) -> None:
    """Likewise for the methods' settings. A video recipe has its head at the top."""
    method = fields["recipe"]["model"].get("method", fields["recipe"])
    if "head" in method:
        method["head"]["er"]["start_epoch"] = 0
    else:
        method |= {"dropout": 0.0, "literal": True}


class RunHeader(Header):
    FORMAT = "cpde run"
    VERSION = 3
    MIGRATIONS: ClassVar = {1: _run_from_version_1, 2: _run_from_version_2}

    # Who wrote the recipe, and so can read it.
    pipeline: str
    classes: list[str]
    # All that shapes the result. A run resumes only under the same recipe.
    recipe: dict[str, Any]
    # Where the data lay, as a default for later commands.
    locations: dict[str, str | None]
    versions: dict[str, str]


class WeightsHeader(Header):
    FORMAT = "cpde weights file"
    VERSION = 1

    epoch: int
    val_accuracy: float | None


class Run:
    def __init__(self, folder: Path, header: RunHeader) -> None:
        self.folder = folder
        self.header = header
        self.weights_path = folder / "weights.safetensors"
        self.resume_path = folder / "resume.safetensors"
        self.metrics_path = folder / "metrics.csv"

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / "run.json").is_file()

    @classmethod
    def open(cls, folder: Path, pipeline: str | None = None) -> "Run":
        if not cls.is_at(folder):
            raise CpdeError(f"{folder} is not a training run: it has no run.json. Give the `out=` of a training.")
        header = RunHeader.loads((folder / "run.json").read_bytes(), folder / "run.json")
        if pipeline not in (None, header.pipeline):
            raise CpdeError(f"{folder} was trained on {header.pipeline} data. Give a run on {pipeline} data.")
        return cls(folder, header)

    @property
    def is_finished(self) -> bool:
        """The resume file is the first to be written and the last to be touched."""
        return self.weights_path.exists() and not self.resume_path.exists()

    def setting(self, key: str, schema: type[M]) -> M:
        return schema.parse(self.header.recipe.get(key), f"The {key} in {self.folder}/run.json is damaged.")

    def training_settings(self) -> TrainSettings:
        return self.setting("train", TrainSettings)

    def check_free(self) -> None:
        """Refuse a folder that holds anything but this very run."""
        if self.is_at(self.folder):
            theirs, ours = (_flatten(run.header.recipe) for run in (Run.open(self.folder), self))
            changed = [key for key in sorted({*theirs, *ours}) if theirs.get(key) != ours.get(key)]
            if changed:
                differences = some_of(f"{key} was {theirs.get(key)}, is {ours.get(key)}" for key in changed)
                raise CpdeError(f"{self.folder} holds another run ({differences}). Choose a new `out=`.")
        elif holds_files(self.folder):
            raise CpdeError(f"{self.folder} holds other files. Choose a new or empty folder for `out=`.")

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with sole_writer(self.folder):
            self.check_free()
            write_file(self.folder / "run.json", self.header.dumps(indent=2))
            yield

    def save_weights(self, weights: Mapping[str, Tensor], epoch: int, val_accuracy: float | None) -> None:
        save_tensors(self.weights_path, WeightsHeader(epoch=epoch, val_accuracy=val_accuracy), weights)

    def load_weights(self) -> dict[str, Tensor]:
        header, weights = load_tensors(self.weights_path, WeightsHeader)
        if not self.is_finished:
            logger.warning("%s has not finished training. Using its epoch %d.", self.folder, header.epoch)
        return weights


def _flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
