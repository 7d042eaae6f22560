"""Scores into probabilities, and into a measure of "none of these".

Each figure starts from what is usual on validation episodes, and moves towards what the user's own
held-out examples show, the further the more of them there are.
"""

import math

import torch
import torch.nn.functional as F
from pydantic import PositiveFloat
from torch import Tensor

from cpde_core.fewshot.classifiers import ClassifierName
from cpde_core.fewshot.support_set import SupportSet
from cpde_core.settings import Settings

# Logits per unit of score at one shot, and the power of the shots by which that changes.
_USUAL_LOGIT_SCALE: dict[ClassifierName, tuple[float, float]] = {"prototype": (14.5, 0.1), "logistic": (17.0, -0.3)}
_LOG_SCALE_SPREAD = 0.3
_USUAL_SCORE_SPREAD = 0.14
_NAME_TERM_SPREAD = 0.75
_PRIOR_EXAMPLES = 4


class Calibration(Settings):
    logit_scale: PositiveFloat
    # The mean and standard deviation of the best prototype score, for a clip of a taught class.
    typical_score: float
    score_spread: PositiveFloat

    @classmethod
    def fit(cls, support_set: SupportSet) -> "Calibration":
        separation, one_hot = support_set.separation, support_set.one_hot
        room, shots = float(separation.room), len(one_hot) / one_hot.shape[1]
        targets, scores = support_set.held_out()
        at_one_shot, power = _USUAL_LOGIT_SCALE[support_set.classifier]
        logit_scale = _likeliest_scale(scores, targets, at_one_shot * shots**power / room)

        usual_score = float(separation.between + separation.believed_excess())
        usual_spread = _USUAL_SCORE_SPREAD * room
        if (names := support_set.scores(support_set.embeddings, "prototype").names) is not None:
            name_term = max(0, float((names * one_hot).sum(1).mean()))
            usual_score, usual_spread = usual_score + name_term, usual_spread + _NAME_TERM_SPREAD * name_term
        best = support_set.held_out("prototype")[1].amax(1)
        count = len(best) + _PRIOR_EXAMPLES
        typical = (float(best.sum()) + _PRIOR_EXAMPLES * usual_score) / count
        squares = float((best - typical).square().sum()) + _PRIOR_EXAMPLES * usual_spread**2
        return cls(logit_scale=logit_scale, typical_score=typical, score_spread=math.sqrt(squares / count))

    def probabilities(self, scores: Tensor) -> Tensor:
        """[Q, classes], given that each query is of one of the classes."""
        return (self.logit_scale * scores.double()).softmax(1)

    def z_scores(self, prototype_scores: Tensor) -> Tensor:
        """[Q, classes]: by how many standard deviations each score is above that of a typical true clip."""
        return (prototype_scores - self.typical_score) / self.score_spread


def familiarity(z_scores: Tensor) -> Tensor:
    """[Q]: about what share of the taught classes' own clips would match worse than each query does."""
    return torch.special.ndtr(z_scores.amax(1))


def _likeliest_scale(scores: Tensor, targets: Tensor, usual: float) -> float:
    shifts = torch.linspace(-3, 2, 101)
    losses = [F.cross_entropy(usual * shift.exp() * scores, targets, reduction="sum") for shift in shifts]
    return usual * float(shifts[(torch.stack(losses) + (shifts / _LOG_SCALE_SPREAD) ** 2 / 2).argmin()].exp())
