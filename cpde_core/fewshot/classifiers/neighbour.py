"""The class of the nearest single support example."""

import torch
from torch import Tensor

from cpde_core.fewshot.kernel import Kernel


def cosine_neighbour(kernel: Kernel, one_hot: Tensor) -> Tensor:
    return _best_of_each_class(kernel.cosines().query, one_hot)


def euclidean_neighbour(kernel: Kernel, one_hot: Tensor) -> Tensor:
    support_squares = kernel.support.diagonal(dim1=1, dim2=2)[:, None]
    squared_distances = kernel.query_norms[..., None].square() - 2 * kernel.query + support_squares
    return _best_of_each_class(-squared_distances, one_hot)


def _best_of_each_class(similarities: Tensor, one_hot: Tensor) -> Tensor:
    best = similarities.new_full((*similarities.shape[:2], one_hot.shape[1]), -torch.inf)
    return best.scatter_reduce(2, one_hot.argmax(1).expand_as(similarities), similarities, "amax")
