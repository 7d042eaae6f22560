"""Classifiers for new classes, batched over episodes.

Each takes a `Kernel` and the one-hot classes of the support examples, `one_hot` [S, way], and returns
scores [E, Q, way], of which the highest wins.
"""

from collections.abc import Callable
from typing import Literal

from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.classifiers.linear import linear_svm, logistic_regression
from cpde_core.fewshot.classifiers.neighbour import cosine_neighbour, euclidean_neighbour
from cpde_core.fewshot.classifiers.prototype import nearest_prototype
from cpde_core.fewshot.classifiers.ridge import kernel_ridge
from cpde_core.fewshot.kernel import Kernel

ClassifierName = Literal["auto", "ridge", "prototype", "logistic", "svm", "cosine_nn", "euclidean_nn"]

Classifier = Callable[[Kernel, Tensor], Tensor]

CLASSIFIERS: dict[ClassifierName, Classifier] = {
    "ridge": kernel_ridge,
    "prototype": nearest_prototype,
    "logistic": logistic_regression,
    "svm": linear_svm,
    "cosine_nn": cosine_neighbour,
    "euclidean_nn": euclidean_neighbour,
}


# Those whose scores grow with the number of examples.
FITTED = ("ridge", "logistic", "svm")


def resolve_classifier(name: ClassifierName, one_hot: Tensor) -> ClassifierName:
    """`auto` is whichever does better on validation episodes with so many examples a class."""
    if name == "auto":
        fewest, most = one_hot.sum(0).aminmax()
        # Even with weights, logistic regression slights a class that has far fewer examples than the others.
        return "logistic" if fewest >= 2 and most <= 1.5 * fewest else "prototype"
    if name not in CLASSIFIERS:
        raise CpdeError(f"Unknown classifier {name!r}. Use auto, {', '.join(CLASSIFIERS)}.")
    return name
