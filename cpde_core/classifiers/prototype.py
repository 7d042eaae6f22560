"""Cosine to the class mean: equation 1 of CPDE (Zou et al., ACM MM 2020)."""

from torch import Tensor

from cpde_core.classifiers.kernel import TINY, Kernel


def nearest_prototype(kernel: Kernel, members: Tensor) -> Tensor:
    prototype_norms = ((kernel.support @ members) * members).sum(1, keepdim=True).clamp_min(TINY).sqrt()
    return kernel.query @ members / (prototype_norms * kernel.query_norms[..., None].clamp_min(TINY))
