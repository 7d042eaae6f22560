"""From embeddings to class scores. Evaluation and the recogniser both come through here."""

from dataclasses import dataclass

import torch
from torch import Tensor

from cpde_core.fewshot.classifiers import CLASSIFIERS, FITTED, Classifier, ClassifierName, resolve_classifier
from cpde_core.fewshot.episodes import Episodes
from cpde_core.fewshot.kernel import InnerProducts, Kernel
from cpde_core.fewshot.names import ClassNames
from cpde_core.fewshot.views import Views, split_views, whole_view
from cpde_core.fewshot.weighting import view_weights


@dataclass(frozen=True)
class Scores:
    """Both terms are [..., Q, way]."""

    examples: Tensor
    names: Tensor | None

    @property
    def total(self) -> Tensor:
        return self.examples if self.names is None else self.examples + self.names


class Scorer:
    """Scores episodes that are drawn from the rows of `embeddings` [N, D].

    Args:
        views: How the channels divide. Those without a weight take no part in the kernel.
        expected_products: About how many inner products will be needed in all.
    """

    def __init__(
        self,
        embeddings: Tensor,
        views: Views | None = None,
        names: ClassNames | None = None,
        expected_products: int = 0,
    ) -> None:
        views = views or whole_view(embeddings)
        parts = split_views(embeddings, views)
        self.products = [InnerProducts(view, parts[view.name], expected_products) for view in views if view.weight]
        self.names = names
        self.name_fits = names.fits(embeddings, views) if names else None

    def floats_per_episode(self, support: int, queries: int) -> int:
        gathered = sum(each.view.channels for each in self.products if each.gram is None)
        return (support + queries) * (support + gathered)

    def kernel(self, episodes: Episodes, one_hot: Tensor) -> tuple[Kernel, Tensor]:
        """The views' kernels summed, and their weights [E, views]."""
        kernels = [each.kernel(episodes.support, episodes.query) for each in self.products]
        weights = view_weights([each.view for each in self.products], [each.support for each in kernels], one_hot)
        return kernels[0] if len(kernels) == 1 else Kernel.weighted_sum(kernels, weights), weights

    def joint_cosines(self, episodes: Episodes, one_hot: Tensor) -> Tensor:
        """[E, S + Q, S + Q], between all of an episode's examples and queries."""
        rows = torch.cat([episodes.support, episodes.query], 1)
        kernels = [each.kernel(rows, rows[:, :0]) for each in self.products]
        return Kernel.weighted_sum(kernels, self.kernel(episodes, one_hot)[1]).cosines().support

    def scores(
        self, episodes: Episodes, one_hot: Tensor, classifier: ClassifierName | Classifier = "prototype"
    ) -> Scores:
        """`one_hot` [S, way] gives the support examples' classes."""
        classifier = classifier if callable(classifier) else resolve_classifier(classifier, one_hot)
        examples = (classifier if callable(classifier) else CLASSIFIERS[classifier])(
            self.kernel(episodes, one_hot)[0], one_hot
        )
        if self.names is None or self.name_fits is None:
            return Scores(examples, None)
        support, query = (
            self.name_fits[rows[:, :, None], episodes.classes[:, None]] for rows in (episodes.support, episodes.query)
        )
        return Scores(examples, self.names.scores(support, query, one_hot, classifier in FITTED))
