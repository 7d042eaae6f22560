"""The maths of explanations: a score as a sum over primitives, and where in a picture each one lies."""

from dataclasses import dataclass

import torch
from torch import Tensor

from cpde_core.classifiers import ClassifierName
from cpde_core.taught import TaughtClasses


@dataclass(frozen=True)
class ScoreParts:
    """One class's score for one query: `channels.sum() + names + intercept`."""

    channels: Tensor  # [D]; over their sum, these are the influences of CPDE's equation 5
    names: float
    intercept: float  # logistic regression's; 0 for prototypes
    weights: Tensor  # [D]: what each channel of the query is multiplied by, names included

    @property
    def total(self) -> float:
        return float(self.channels.sum()) + self.names + self.intercept


def split_score(taught: TaughtClasses, embedding: Tensor, target: int, classifier: ClassifierName) -> ScoreParts:
    """With the query's length held fixed the score is linear in it, so its gradient is the weights."""
    query = embedding.detach().requires_grad_()
    with torch.enable_grad():
        scores = taught.scores(query[None], classifier)
        from_examples, total = scores.examples[0, 0, target], scores.total[0, 0, target]
        example_weights, weights = (
            torch.autograd.grad(term, query, retain_graph=True)[0] for term in (from_examples, total)
        )
    channels = example_weights * embedding
    examples_term = float(from_examples.detach())
    return ScoreParts(channels, float(total.detach()) - examples_term, examples_term - float(channels.sum()), weights)


def gradient_times_activation(output: Tensor, activations: Tensor) -> Tensor:
    """Each activation's first-order share of a scalar `output` (HiResCAM; Draelos and Carin 2020).

    For a channel that is the mean of a feature map, this is that map, as in CPDE's Figure 3.
    """
    [gradient] = torch.autograd.grad(output, activations, retain_graph=True)
    return gradient.float() * activations.detach().float()


def keep_top(values: Tensor, count: int) -> Tensor:
    """Zero all but the `count` entries of largest magnitude in each row."""
    kept = values.abs().topk(min(count, values.shape[1])).indices
    return torch.zeros_like(values).scatter(1, kept, values.gather(1, kept))


def classes_built_on(class_weights: Tensor, primitive: int, top: int) -> list[int]:
    """The known classes that have this primitive among their `top`, the most reliant first (Figure 7)."""
    weights = keep_top(class_weights.abs() / class_weights.norm(dim=1, keepdim=True), top)[:, primitive]
    return [number for number in weights.argsort(descending=True).tolist() if weights[number] > 0]


def sorted_bins(class_weights: Tensor, activations: Tensor, targets: Tensor, bins: int = 32) -> tuple[Tensor, Tensor]:
    """Figure 5: weights and activations in the ascending order of each example's class weights, in bins."""
    order = class_weights[targets].argsort(dim=1)

    def binned(values: Tensor) -> Tensor:
        parts = values.gather(1, order).mean(0).tensor_split(min(bins, order.shape[1]))
        means = torch.stack([part.mean() for part in parts])
        return means / means.abs().max()

    return binned(class_weights[targets]), binned(activations)
