"""An evaluation's results, as `results.json` and as a table."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import field_validator

from cpde_core.experiments.protocol import Protocol
from cpde_core.fewshot.evaluation import EpisodeResult
from cpde_core.io.files import keep_copy, sole_writer, write_file
from cpde_core.reports.tables import text_table
from cpde_core.reports.text import printable
from cpde_core.training.runs import Run
from cpde_core.training.versions import versions

logger = logging.getLogger(__name__)

_COLUMNS = ("way", "shot", "accuracy", "ci95")


class EvaluationConfig(Protocol):
    """What every evaluation command is given: a protocol, and the folder for its results."""

    out: Path

    @field_validator("out")
    @classmethod
    def _is_no_file(cls, out: Path) -> Path:
        if out.is_file():
            raise ValueError(f"{out} is a file. Name a folder")
        return out


@dataclass(frozen=True)
class Results:
    """One row for each number of shots, with all that is needed to judge and repeat them.

    Attributes:
        description: The model and the data, in a line.
        details: More keys for `results.json`.
        notices: Sentences that must be read with the figures, such as that the model has seen these classes.
    """

    config: EvaluationConfig
    rows: Sequence[EpisodeResult]
    description: str
    run: Run | None
    details: Mapping[str, Any]
    notices: Sequence[str] = ()

    @property
    def title(self) -> str:
        return f"{self.description}; {self.config.description}"

    def table(self) -> str:
        cells = [(row.way, row.shot, f"{row.accuracy:.2f}", f"± {row.ci95:.2f}") for row in self.rows]
        notes = [f"Note: {printable(notice)}" for notice in self.notices]
        return "\n\n".join([printable(self.title), *notes, text_table(_COLUMNS, cells)])

    def save(self) -> None:
        """Write `results.json`. Different earlier results are kept under a number."""
        record = {
            "results": [{column: getattr(row, column) for column in _COLUMNS} for row in self.rows],
            "protocol": self.title,
            "notices": list(self.notices),
            "config": self.config.model_dump(mode="json"),
            "seed": self.config.seed,
            "versions": versions(),
            "training": self.run.header.recipe if self.run else None,
            **self.details,
        }
        text, path = json.dumps(record, indent=2) + "\n", self.config.out / "results.json"
        with sole_writer(path):
            if path.exists() and path.read_bytes() != text.encode():
                kept = keep_copy(path, lambda number: f"results.{number}.json")
                logger.info("The earlier results are now in %s.", kept)
            write_file(path, text)
