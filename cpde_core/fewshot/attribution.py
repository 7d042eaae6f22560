"""The maths of explanations: a score as a sum over primitives, and where in a picture each one lies."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.fewshot.support_set import SupportSet

# A fifth of the area.
_OCCLUDED_SIDE = 0.45


@dataclass(frozen=True)
class ScoreParts:
    """One class's score for one query: `channels.sum() + name + intercept`."""

    channels: Tensor  # [D]; over their sum, these are the influences of CPDE's equation 5
    name: float
    intercept: float  # logistic regression's; 0 for the others
    weights: Tensor  # [D]: what each channel of the query is multiplied by, in the examples' term and the name's
    offset: float  # the part of the score that no channel carries: the intercept, and the name's constant


@torch.enable_grad()
def split_score(support_set: SupportSet, embedding: Tensor, target: int) -> ScoreParts:
    """With the query's length held fixed, each kernel is proportional to it, and so is its gradient times it."""
    query = embedding.detach().requires_grad_()
    scores = support_set.scores(query[None])
    example_weights, weights = (
        torch.autograd.grad(term[0, target], query, retain_graph=True)[0] for term in (scores.examples, scores.total)
    )
    of_nothing = support_set.scores(torch.zeros_like(embedding)[None])
    return ScoreParts(
        channels=example_weights * embedding,
        name=0.0 if scores.names is None else float(scores.names.detach()[0, target]),
        intercept=float(of_nothing.examples[0, target]),
        weights=weights,
        offset=float(of_nothing.total[0, target]),
    )


def gradient_times_activation(output: Tensor, activations: Tensor) -> Tensor:
    """Each activation's first-order share of a scalar `output` (HiResCAM; Draelos and Carin 2020).

    For a channel that is the mean of a feature map, this is that map, as in CPDE's Figure 3.
    """
    [gradient] = torch.autograd.grad(output, activations, retain_graph=True)
    return gradient.float() * activations.detach().float()


@torch.no_grad()
def occlusion(pictures: Tensor, evidence: Callable[[Tensor], Tensor]) -> Tensor:
    """[N, 3, 3]: how much each picture's `evidence` [N] falls as a grey square covers each part in turn.

    After Zeiler and Fergus (ECCV 2014). `pictures` is [N, 3, size, size], in 0..255.
    """
    size = pictures.shape[-1]
    side = round(_OCCLUDED_SIDE * size)
    whole, drops = evidence(pictures), []
    for top, left in itertools.product((0, (size - side) // 2, size - side), repeat=2):
        covered = pictures.clone()
        covered[..., top : top + side, left : left + side] = 127
        drops.append(whole - evidence(covered))
    return torch.stack(drops, 1).view(-1, 3, 3)


def blend(heatmaps: Iterable[Tensor], side: int = 32) -> Tensor:
    """Sum heatmaps [N, h, w] of any sizes into [N, side, side], after standardising each picture's."""
    resized = (F.interpolate(heat[:, None], side, mode="bilinear") for heat in heatmaps)
    return torch.stack([F.instance_norm(heat, eps=1e-20)[:, 0] for heat in resized]).sum(0)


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
