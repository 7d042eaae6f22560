"""An evaluation command's episodes and its `results.json`, the same for video and images."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor

from cpde_core.errors import CpdeError, some_of
from cpde_core.fewshot.classifiers import ClassifierName
from cpde_core.fewshot.episodes import check_episodes, sample_episodes
from cpde_core.fewshot.evaluation import EpisodeResult, evaluate_episodes
from cpde_core.io.files import keep_copy, sole_writer, write_file
from cpde_core.io.splits import Split, class_key
from cpde_core.reports.tables import text_table
from cpde_core.settings import Settings
from cpde_core.training.runs import Run
from cpde_core.training.versions import versions

logger = logging.getLogger(__name__)


class Protocol(Settings):
    """See `configs/protocol/episodes.yaml`."""

    out: Path
    split: Split
    way: int = Field(ge=2)
    shots: list[PositiveInt] = Field(min_length=1)
    queries: PositiveInt
    episodes: int = Field(ge=1, le=10_000_000)
    seed: NonNegativeInt
    classifier: ClassifierName | None
    top_k: PositiveInt

    def check(self, labels: Sequence[str], groups: Sequence[str] | None = None) -> None:
        """Raise every error that can be known before a model is loaded."""
        if self.out.is_file():
            raise CpdeError(f"out={self.out} is a file. Name a folder.")
        if self.top_k >= self.way:
            raise CpdeError(f"top_k={self.top_k} must be less than way={self.way}.")
        check_episodes(labels, self.way, max(self.shots), self.queries)
        if groups:
            next(sample_episodes(labels, self.way, max(self.shots), self.queries, 200, self.seed, groups))

    def check_new_to(self, run: Run | None, labels: Sequence[str]) -> None:
        """Refuse held-out classes that the run was trained on."""
        if run and self.split != "train":
            known = set(map(class_key, run.header.classes))
            if seen := sorted({label for label in labels if class_key(label) in known}):
                raise CpdeError(
                    f"{run.folder} was trained on {some_of(seen)}, which the {self.split} split also holds. "
                    "Evaluate on classes that are new to it."
                )

    def evaluate(self, embeddings: Tensor, labels: Sequence[str], **options: Any) -> list[EpisodeResult]:
        return [
            evaluate_episodes(
                *(embeddings, labels, self.way, shot, self.queries, self.episodes, self.seed),
                classifier=self.classifier or "prototype",
                top_k=self.top_k,
                **options,
            )
            for shot in self.shots
        ]

    def for_model(self, own_classifier: ClassifierName) -> Self:
        return self.model_copy(update={"classifier": self.classifier or own_classifier})

    def report(self, results: list[EpisodeResult], run: Run | None, title: str, details: dict[str, Any]) -> str:
        """Write `results.json` and return the table."""
        rows = [{key: getattr(each, key) for key in ("way", "shot", "accuracy", "ci95")} for each in results]
        title = f"{title}; classifier {self.classifier}, top-{self.top_k}, {self.episodes:,} episodes"
        record = {
            "results": rows,
            "protocol": title,
            "config": self.model_dump(mode="json"),
            "seed": self.seed,
        }
        record |= {"versions": versions(), "training": run.header.recipe if run else None, **details}
        self._save(json.dumps(record, indent=2) + "\n")
        cells = [(each.way, each.shot, f"{each.accuracy:.2f}", f"± {each.ci95:.2f}") for each in results]
        return f"{title}\n\n{text_table(('way', 'shot', 'accuracy', 'ci95'), cells)}"

    def _save(self, text: str) -> None:
        """Different earlier results are kept under a number."""
        self.out.mkdir(parents=True, exist_ok=True)
        path = self.out / "results.json"
        with sole_writer(path):
            if path.exists() and path.read_bytes() != text.encode():
                kept = keep_copy(path, lambda number: f"results.{number}.json")
                logger.info("The earlier results are now in %s.", kept)
            write_file(path, text)
