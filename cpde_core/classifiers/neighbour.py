"""The class of the nearest single support example."""

import torch
from torch import Tensor

from cpde_core.classifiers.kernel import Kernel


def cosine_neighbour(kernel: Kernel, members: Tensor) -> Tensor:
    return _best_of_each_class(kernel.cosines().query, members)


def euclidean_neighbour(kernel: Kernel, members: Tensor) -> Tensor:
    support_squares = kernel.support.diagonal(dim1=1, dim2=2)[:, None]
    squared_distances = kernel.query_norms[..., None].square() - 2 * kernel.query + support_squares
    return _best_of_each_class(-squared_distances, members)


def _best_of_each_class(similarities: Tensor, members: Tensor) -> Tensor:
    best = similarities.new_full((*similarities.shape[:2], members.shape[1]), -torch.inf)
    return best.scatter_reduce(2, members.argmax(1).expand_as(similarities), similarities, "amax")
