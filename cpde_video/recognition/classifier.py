"""From embeddings of clips to labels, by a user's examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.calibration import Calibration, familiarity
from cpde_core.fewshot.support_set import SupportSet
from cpde_video.features.model import VideoModel
from cpde_video.recognition.examples import Example, classes_of

Classifier = Literal["auto", "prototype", "logistic"]

# The z-score of a clip that is more like the examples of "not this" than any action: a familiarity of 0.
_NEVER = 6.0


@dataclass(frozen=True)
class Prediction:
    label: str | None  # None for "none of these"
    scores: dict[str, float]  # the probability of each class, given that it is one of them; the best first
    familiarity: float  # about what share of the taught classes' own clips would match worse


class ClipClassifier:
    """Examples of "not this" form a class after the others, which is never named."""

    def __init__(
        self,
        model: VideoModel,
        examples: Sequence[Example],
        classifier: Classifier,
        name_vectors: Tensor | None,
        calibration: Calibration | None = None,
    ) -> None:
        self.classes = classes_of(examples)
        if not self.classes:
            raise CpdeError("A recogniser needs at least one example of an action.")
        numbers = {label: number for number, label in enumerate([*self.classes, None])}
        targets = torch.tensor([numbers[example.label] for example in examples])
        self._has_background = any(example.label is None for example in examples)
        self.name_vectors = name_vectors
        names = None
        if name_vectors is not None:
            # No name fits "not this".
            names = model.class_names(torch.cat([name_vectors, 0 * name_vectors[: int(self._has_background)]]))
        embeddings = model.embed(example.features for example in examples)
        is_lone_class = int(targets.max()) == 0
        self.support_set = SupportSet(
            embeddings, targets, model.head.views, names, "prototype" if is_lone_class else classifier
        )
        self.calibration = calibration or Calibration.fit(self.support_set)

    def judge(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Each embedding's probabilities and z-scores, both [Q, classes]. See `Calibration`."""
        scores = prototype_scores = self.support_set.scores(embeddings, "prototype").total
        if self.support_set.classifier != "prototype":
            scores = self.support_set.scores(embeddings).total
        count = len(self.classes)
        z_scores = self.calibration.z_scores(prototype_scores[:, :count])
        is_background = scores.argmax(1, keepdim=True) == count
        return self.calibration.probabilities(scores[:, :count]), z_scores.masked_fill(is_background, -_NEVER)

    def classify(self, embeddings: Tensor, threshold: float) -> list[Prediction]:
        predictions = []
        all_probabilities, z_scores = self.judge(embeddings)
        for probabilities, share in zip(all_probabilities, familiarity(z_scores).tolist(), strict=True):
            ranking = probabilities.argsort(descending=True, stable=True).tolist()
            scores = {self.classes[number]: float(probabilities[number]) for number in ranking}
            label = self.classes[ranking[0]] if share >= threshold else None
            predictions.append(Prediction(label, scores, share))
        return predictions
