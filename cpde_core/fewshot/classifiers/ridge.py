"""Kernel ridge regression onto one-hot classes."""

import torch
from torch import Tensor

from cpde_core.fewshot.kernel import Kernel

_PENALTY = 0.05


def kernel_ridge(kernel: Kernel, one_hot: Tensor) -> Tensor:
    """k(q, S)·(K + λI)⁻¹·(Y − Ȳ), on cosines. It has no intercept, which would slight classes with few examples."""
    kernel = kernel.cosines()
    targets = (one_hot - one_hot.mean(0)).expand(len(kernel.support), -1, -1)
    return kernel.query @ torch.linalg.solve(kernel.support + _PENALTY * torch.eye(len(one_hot)), targets)
