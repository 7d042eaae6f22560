"""From embeddings of clips to labels, by a user's examples."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.fewshot.calibration import Calibration, familiarity
from cpde_core.fewshot.support_set import SupportSet
from cpde_video.features.model import VideoModel
from cpde_video.recognition.knowledge import Knowledge
from cpde_video.recognition.vetoes import Vetoes

# The z-score of a clip that is vetoed, or most like the examples of "not this": a familiarity of 0.
_NEVER = 6.0


@dataclass(frozen=True)
class Prediction:
    label: str | None  # None for "none of these"
    scores: dict[str, float]  # the probability of each class, given that it is one of them; the best first
    familiarity: float  # about what share of the taught classes' own clips would match worse


class ClipClassifier:
    """Examples of "not this" form a class after the others, which is never named."""

    def __init__(self, model: VideoModel, knowledge: Knowledge, calibration: Calibration | None = None) -> None:
        self.classes = knowledge.classes
        numbers = {label: number for number, label in enumerate([*self.classes, None])}
        targets = torch.tensor([numbers[example.label] for example in knowledge.examples])
        count, names = int(targets.max()) + 1, None
        if knowledge.name_vectors:
            vectors = torch.stack([knowledge.name_vectors[label] for label in self.classes])
            # No name fits "not this".
            names = model.class_names(F.pad(vectors, (0, 0, 0, count - len(vectors))))
        embeddings = model.embed(example.features for example in knowledge.examples)
        classifier = knowledge.classifier if count > 1 else "prototype"
        self.support_set = SupportSet(embeddings, targets, model.head.views, names, classifier)
        self.calibration = calibration or Calibration.fit(self.support_set, model.calibration_priors)
        self.vetoes = Vetoes(self.support_set, knowledge.blanks)

    def judge(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Each embedding's probabilities and z-scores, both [Q, classes]. See `Calibration`."""
        scores, prototype_scores = self.support_set.own_and_prototype_scores(embeddings)
        count = len(self.classes)
        z_scores = self.calibration.z_scores(prototype_scores[:, :count])
        is_none = (scores.argmax(1) == count) | self.vetoes(embeddings)
        return self.calibration.probabilities(scores[:, :count]), z_scores.masked_fill(is_none[:, None], -_NEVER)

    def classify(self, embeddings: Tensor, threshold: float) -> list[Prediction]:
        predictions = []
        all_probabilities, z_scores = self.judge(embeddings)
        for probabilities, share in zip(all_probabilities, familiarity(z_scores).tolist(), strict=True):
            ranking = probabilities.argsort(descending=True, stable=True).tolist()
            scores = {self.classes[number]: float(probabilities[number]) for number in ranking}
            label = self.classes[ranking[0]] if share >= threshold else None
            predictions.append(Prediction(label, scores, share))
        return predictions
