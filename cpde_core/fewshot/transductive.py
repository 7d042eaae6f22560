"""Transductive information maximisation: TIM-ADM (Boudiaf et al., NeurIPS 2020).

Each query's answer depends on the episode's other queries, so this is a protocol of its own, and no recogniser uses
it. It expects about as many queries of each class.
"""

import torch
from torch import Tensor

# The paper's τ, λ and α.
_TEMPERATURE, _SUPPORT_WEIGHT, _ENTROPY_WEIGHT = 15.0, 0.1, 0.1
_STEPS = 150


def tim(gram: Tensor, one_hot: Tensor) -> Tensor:
    """Logits [E, Q, way], from the cosines [E, S + Q, S + Q] of the support examples and then the queries.

    Each class's weight vector is a sum of the episode's centred, unit embeddings, so only those few numbers are kept.
    """
    count = len(one_hot)
    gram = gram - gram.mean(1, keepdim=True)
    gram = gram - gram.mean(2, keepdim=True)
    norms = gram.diagonal(dim1=1, dim2=2).clamp_min(1e-12).sqrt()
    gram = gram / norms[:, None] / norms[..., None]
    queries = gram.shape[1] - count
    shares = torch.cat(
        [torch.full((count,), _SUPPORT_WEIGHT / (1 + _ENTROPY_WEIGHT)), torch.full((queries,), count / queries)]
    )
    labels = one_hot.T.expand(len(gram), -1, -1)
    weights = torch.cat([labels / labels.sum(2, keepdim=True), torch.zeros(*labels.shape[:2], queries)], 2)

    def logits() -> Tensor:
        products = weights @ gram
        return _TEMPERATURE * (products - (products * weights).sum(2, keepdim=True) / 2)

    for _ in range(_STEPS):
        predicted = logits().softmax(1)
        sharpened = predicted[..., count:] ** (1 + _ENTROPY_WEIGHT)
        balanced = sharpened / sharpened.sum(2, keepdim=True).clamp_min(1e-12).sqrt()
        targets = shares * torch.cat([labels, balanced / balanced.sum(1, keepdim=True)], 2)
        pull = shares * predicted
        weights = (targets - pull + pull.sum(2, keepdim=True) * weights) / targets.sum(2, keepdim=True)
    return logits()[..., count:].mT
