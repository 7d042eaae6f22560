"""Scores into probabilities, and into a measure of "none of these".

Each figure starts from what is usual for the model, and moves towards what the user's own held-out examples show,
the further the more of them there are.
"""

import math

import torch
import torch.nn.functional as F
from pydantic import PositiveFloat
from torch import Tensor

from cpde_core.fewshot.classifiers import ClassifierName
from cpde_core.fewshot.support_set import SupportSet
from cpde_core.settings import Settings

# How far, in natural logarithms, a task's best logit scale usually is from the usual one.
_LOG_SCALE_SPREAD = 0.5
# How many held-out examples the usual match is worth.
_PRIOR_EXAMPLES = 4


class CalibrationPriors(Settings):
    """What is usual in a model's episodes.

    Attributes:
        logit_scales: For each classifier, a and p in a · shots^p · `scale_factor`.
        match: A true clip's best prototype score, above the mean cosine between classes, as a share of the room left.
    """

    logit_scales: dict[ClassifierName, tuple[PositiveFloat, float]] = {  # noqa: RUF012
        "prototype": (14.5, 0.1),
        "logistic": (17.0, -0.3),
        "ridge": (2.5, 0.0),
    }
    match: float = 0.22
    match_spread: PositiveFloat = 0.14


class Calibration(Settings):
    logit_scale: PositiveFloat
    # The mean and standard deviation of the best prototype score, for a clip of a taught class.
    typical_score: float
    score_spread: PositiveFloat

    @classmethod
    def fit(cls, support_set: SupportSet, priors: CalibrationPriors) -> "Calibration":
        separation, one_hot = support_set.separation, support_set.one_hot
        at_one_shot, power = priors.logit_scales[support_set.classifier]
        usual_scale = at_one_shot * (len(one_hot) / one_hot.shape[1]) ** power * scale_factor(support_set)
        targets, scores = support_set.held_out()
        logit_scale = usual_scale * likeliest_factor(usual_scale * scores, targets, _LOG_SCALE_SPREAD)

        usual_score = float(separation.between + priors.match * separation.room)
        usual_spread = priors.match_spread * float(separation.room)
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


def scale_factor(support_set: SupportSet) -> float:
    """Where all examples look alike, cosines differ by little; ridge's scores keep their size, but are noisier."""
    if support_set.classifier != "ridge":
        return 1 / float(support_set.separation.room)
    between = float(support_set.separation.between.clamp(0.05, 0.9))
    return (1 - between) / between


def likeliest_factor(logits: Tensor, targets: Tensor, log_spread: float = math.inf) -> float:
    """The factor on `logits` that best explains `targets`, under a log-normal prior about 1."""
    shifts = torch.linspace(-3, 3, 121)
    losses = torch.stack([F.cross_entropy(shift.exp() * logits, targets, reduction="sum") for shift in shifts])
    return float(shifts[(losses + (shifts / log_spread).square() / 2).argmin()].exp())
