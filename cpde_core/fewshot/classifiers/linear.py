"""Logistic regression and a linear SVM, fitted to every episode at once.

Both minimise ½‖w‖² + C·Σ loss on L2-normalised embeddings, with C = 1, as scikit-learn's
`LogisticRegression` and `LinearSVC` do. The best w is a weighted sum of the support embeddings, so the
solver finds those few weights instead of w.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from cpde_core.fewshot.kernel import Kernel

_TOLERANCE = 1e-4
MAX_STEPS = 5000


def logistic_regression(kernel: Kernel, one_hot: Tensor) -> Tensor:
    """Return logits. The intercept carries no penalty, and each class counts the same, however many examples it has."""
    kernel = kernel.cosines()
    support_count, way = one_hot.shape
    # With a free intercept, centring changes no prediction, and the solver needs far fewer steps.
    means = kernel.support.mean(1, keepdim=True)
    support, query = (block - means for block in (kernel.support, kernel.query))
    support, query = (block - block.mean(2, keepdim=True) for block in (support, query))
    # For two classes scikit-learn fits one weight vector instead of two, which doubles the penalty.
    strength = (0.5 if way == 2 else 1.0) * support_count / way / (one_hot @ one_hot.sum(0))
    weights, intercept = _solve(
        support,
        lambda logits: strength * (logits.softmax(1) - one_hot.T),
        way,
        curvature=float(strength.max()) / 2,
        intercept_rate=way / support_count,
    )
    return query @ weights.mT + intercept.mT


def linear_svm(kernel: Kernel, one_hot: Tensor) -> Tensor:
    """Return one-against-rest margins under the squared hinge loss."""
    kernel = kernel.cosines()
    signs = 2 * one_hot.T - 1
    # Adding 1 appends a constant channel, whose weight is a penalised intercept.
    weights, _ = _solve(
        kernel.support + 1, lambda margins: -2 * signs * (1 - signs * margins).relu(), len(signs), curvature=2
    )
    return (kernel.query + 1) @ weights.mT


def _solve(
    gram: Tensor,
    loss_gradient: Callable[[Tensor], Tensor],
    way: int,
    curvature: float,
    intercept_rate: float = 0,
) -> tuple[Tensor, Tensor]:
    """Nesterov's method for strongly convex problems: weights [E, way, S] and intercepts [E, way, 1]."""
    episodes, support_count, _ = gram.shape
    largest_eigenvalue = torch.linalg.matrix_norm(gram, keepdim=True).clamp_min(intercept_rate * support_count)
    smoothness = 1 + curvature * largest_eigenvalue
    momentum = (smoothness.sqrt() - 1) / (smoothness.sqrt() + 1)
    # The last column is the intercept.
    solution = ahead = gram.new_zeros(episodes, way, support_count + 1)
    for _ in range(MAX_STEPS):
        weights, intercept = ahead[..., :-1], ahead[..., -1:]
        errors = loss_gradient(torch.baddbmm(intercept, weights, gram))
        gradient = torch.cat([weights + errors, intercept_rate * errors.sum(2, keepdim=True)], 2)
        previous, solution = solution, ahead - gradient / smoothness
        ahead = solution + momentum * (solution - previous)
        if gradient.abs().max() < _TOLERANCE:
            break
    return solution[..., :-1], solution[..., -1:]
