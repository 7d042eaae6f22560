"""From embeddings to class scores. Evaluation and the recogniser both come through here."""

from dataclasses import dataclass

import torch
from torch import Tensor

from cpde_core.fewshot.classifiers import CLASSIFIERS, ClassifierName, resolve_classifier
from cpde_core.fewshot.classifiers.kernel import TINY, InnerProducts, Kernel
from cpde_core.fewshot.episodes import Episodes
from cpde_core.fewshot.evidence import Separation, name_scores, optional_weight


@dataclass(frozen=True)
class Scores:
    """Both terms are [E, Q, way]."""

    examples: Tensor
    names: Tensor | None

    @property
    def total(self) -> Tensor:
        return self.examples if self.names is None else self.examples + self.names


@dataclass(frozen=True)
class Fitted:
    """Prototypes or a linear classifier after fitting to one support set: a weight for each support example."""

    weights: Tensor  # [S, way]
    intercepts: Tensor  # [way]

    @classmethod
    def of(cls, classifier: ClassifierName, support: Tensor, one_hot: Tensor) -> "Fitted":
        """Read them off the scores of made-up queries: one that meets each example alone, and one that meets none."""
        count = len(one_hot)
        probes = Kernel(support, torch.eye(count + 1, count)[None], torch.ones(1, count + 1))
        [scores] = CLASSIFIERS[resolve_classifier(classifier, one_hot)](probes, one_hot)
        return cls(scores[:-1] - scores[-1], scores[-1])

    def scores(self, kernel: Kernel) -> Tensor:
        return kernel.query @ self.weights / kernel.query_norms[..., None].clamp_min(TINY) + self.intercepts


class Scorer:
    """Scores episodes that are drawn from the rows of `embeddings` [N, D].

    Args:
        optional_channels: The last so many channels, such as those for the order of frames, count only as
            far as an episode's support examples show that they help.
        name_vectors: [classes, D − optional_channels], unit vectors that stand for the classes' names.
        expected_products: About how many inner products will be needed in all.
    """

    def __init__(
        self,
        embeddings: Tensor,
        optional_channels: int = 0,
        name_vectors: Tensor | None = None,
        expected_products: int = 0,
    ) -> None:
        main, optional = embeddings.tensor_split([embeddings.shape[1] - optional_channels], dim=1)
        self._main = InnerProducts(main, expected_products)
        self._optional = InnerProducts(optional, expected_products) if optional_channels else None
        self._name_cosines = None if name_vectors is None else main @ name_vectors.T

    def floats_per_episode(self, support: int, queries: int) -> int:
        gathered = self._main.embeddings.shape[1] if self._main.gram is None else 0
        return (support + queries) * (support + gathered)

    def kernel(self, episodes: Episodes, one_hot: Tensor) -> Kernel:
        kernel = self._main.kernel(episodes.support, episodes.query)
        if self._optional is None:
            return kernel
        optional = self._optional.kernel(episodes.support, episodes.query)
        with torch.no_grad():
            weight = optional_weight(Separation.of(kernel.support, one_hot), Separation.of(optional.support, one_hot))
        return kernel.plus(optional, weight)

    def scores(
        self,
        episodes: Episodes,
        one_hot: Tensor,
        classifier: ClassifierName = "prototype",
        fitted: Fitted | None = None,
    ) -> Scores:
        """`one_hot` [S, way] gives the support examples' classes, one-hot. `fitted` spares fitting to them again."""
        classifier = resolve_classifier(classifier, one_hot)
        kernel = self.kernel(episodes, one_hot)
        examples = fitted.scores(kernel) if fitted else CLASSIFIERS[classifier](kernel, one_hot)
        if self._name_cosines is None:
            return Scores(examples, None)
        support, query = (
            self._name_cosines[rows[:, :, None], episodes.classes[:, None]]
            for rows in (episodes.support, episodes.query)
        )
        # Names should fade as examples are added. Fitted scores grow with the examples; cosines do not.
        fading = 1 if classifier in ("logistic", "svm") else one_hot.sum(0).rsqrt()
        return Scores(examples, fading * name_scores(support, query, one_hot))
