"""Cosine to the class mean: equation 1 of CPDE (Zou et al., ACM MM 2020)."""

from torch import Tensor

from cpde_core.fewshot.kernel import TINY, Kernel


def nearest_prototype(kernel: Kernel, one_hot: Tensor) -> Tensor:
    prototype_norms = ((kernel.support @ one_hot) * one_hot).sum(1, keepdim=True).clamp_min(TINY).sqrt()
    return kernel.query @ one_hot / (prototype_norms * kernel.query_norms[..., None].clamp_min(TINY))
