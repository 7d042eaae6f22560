"""Weighted kernel ridge regression on Nyström features. With no intercept, what is unfamiliar scores near 0."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from cpde_video.footage.supervision import Supervision, choose

MAX_LANDMARKS = 768
MAX_LIFT = 20
_RIDGE = 2.0
# The least mean score of an action's own marks, by whether every video is fully annotated.
_LEAST_OWN_SCORE = {True: 0.65, False: 0.8}


@dataclass(frozen=True)
class Regression:
    scales: Tensor  # [width]
    landmarks: Tensor  # [M, width]
    coefficients: Tensor  # [M, C]

    @classmethod
    def fit(cls, windows: Tensor, scales: Tensor, told: Supervision, fully_annotated: bool) -> Self:
        windows = windows * scales
        landmarks = windows[choose(told.importance, MAX_LANDMARKS)[0]]
        identity = torch.eye(len(landmarks))
        root = torch.linalg.cholesky(_kernel(landmarks.double(), landmarks.double()) + 1e-3 * identity).float()
        basis = torch.linalg.solve_triangular(root.T, _kernel(windows, landmarks), upper=True, left=False)
        weighted = basis.T * told.weights
        gram, moments = weighted @ basis + _RIDGE * identity, weighted @ told.targets
        solution = torch.linalg.solve(gram, moments)
        for action in told.refusals.any(0).nonzero()[:, 0]:
            [rows] = told.refusals[:, action].nonzero(as_tuple=True)
            refused = (basis[rows].T * told.refusals[rows, action]) @ basis[rows]
            solution[:, action] = torch.linalg.solve(gram + refused, moments[:, action])
        # Rarity, and occurrences left unmarked (Elkan and Noto 2008), lower all of an action's scores by one factor.
        own_scores = (solution * moments).sum(0) / (told.weights @ told.targets).clamp_min(1e-6)
        solution *= (_LEAST_OWN_SCORE[fully_annotated] / own_scores).clamp(1, MAX_LIFT)
        return cls(scales, landmarks, torch.linalg.solve_triangular(root.T, solution, upper=True).contiguous())

    def __call__(self, windows: Tensor) -> Tensor:
        """[W, C]: about the probability of each action."""
        return _kernel(windows * self.scales, self.landmarks) @ self.coefficients


def _kernel(windows: Tensor, landmarks: Tensor) -> Tensor:
    """[W, M]: 1 / (1 + distance²), whose long tail survives a change of light better than a Gaussian's."""
    squares = windows.square().sum(1, keepdim=True) + landmarks.square().sum(1)
    return torch.addmm(squares + 1, windows, landmarks.T, alpha=-2).clamp_min_(1).reciprocal_()
