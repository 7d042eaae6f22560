"""Which episodes a model is measured on, and whether the data allow them."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from cpde_core.errors import CpdeError, some_of
from cpde_core.fewshot.classifiers import Classifier, ClassifierName
from cpde_core.fewshot.episodes import sample_episodes
from cpde_core.fewshot.evaluation import EpisodeClassifier, EpisodeResult, evaluate_episodes
from cpde_core.io.splits import Split, class_key
from cpde_core.memory import reporting_out_of_memory
from cpde_core.plugins import Target
from cpde_core.settings import Settings
from cpde_core.training.runs import Run

MAX_EPISODES = 10_000_000


class Protocol(Settings):
    """See `configs/protocol/episodes.yaml`."""

    split: Split
    way: int = Field(ge=2)
    shots: list[PositiveInt] = Field(min_length=1)
    queries: PositiveInt
    episodes: int = Field(ge=1, le=MAX_EPISODES)
    seed: NonNegativeInt
    classifier: EpisodeClassifier | Target | None
    dirichlet: PositiveFloat | None
    top_k: PositiveInt

    def check(self, labels: Sequence[str], groups: Sequence[str] | None = None) -> None:
        """Raise every error that can be known before a model is loaded."""
        if self.top_k >= self.way:
            raise CpdeError(f"top_k={self.top_k} must be less than way={self.way}.")
        next(sample_episodes(labels, self.way, max(self.shots), self.queries, 200, self.seed, groups, self.dirichlet))
        self._classifier()

    def check_new_to(self, run: Run | None, labels: Sequence[str]) -> None:
        """Refuse held-out classes that the run was trained on."""
        if run and self.split != "train":
            known = set(map(class_key, run.header.classes))
            if seen := sorted({label for label in labels if class_key(label) in known}):
                raise CpdeError(
                    f"{run.folder} was trained on {some_of(seen)}, which the {self.split} split also holds. "
                    "Evaluate on classes that are new to it."
                )

    @reporting_out_of_memory("Lower `way`, `shots` or `queries`.")
    def evaluate(self, embeddings: Tensor, labels: Sequence[str], **options: Any) -> list[EpisodeResult]:
        return [
            evaluate_episodes(
                embeddings,
                labels,
                self.way,
                shot,
                self.queries,
                self.episodes,
                self.seed,
                classifier=self._classifier(),
                dirichlet=self.dirichlet,
                top_k=self.top_k,
                **options,
            )
            for shot in self.shots
        ]

    @property
    def description(self) -> str:
        """Protocols whose figures do not compare with the usual ones are labelled in capitals."""
        words = [f"classifier {self.classifier}"]
        if self.classifier == "tim":
            words.append(f"TRANSDUCTIVE over {self.way * self.queries} queries")
        if self.dirichlet:
            words.append(f"UNBALANCED queries (Dirichlet {self.dirichlet:g})")
        return ", ".join([*words, f"top-{self.top_k}", f"{self.episodes:,} episodes"])

    def _classifier(self) -> EpisodeClassifier | Classifier:
        if isinstance(self.classifier, Target):
            return partial(self.classifier.load(), **self.classifier.arguments)
        return self.classifier or "prototype"

    def for_model(self, own_classifier: ClassifierName) -> Self:
        return self.model_copy(update={"classifier": self.classifier or own_classifier})
