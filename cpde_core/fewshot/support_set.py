"""One fixed set of examples, against which any number of queries are scored."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.fewshot.classifiers import CLASSIFIERS, FITTED, ClassifierName, resolve_classifier
from cpde_core.fewshot.episodes import Episodes
from cpde_core.fewshot.kernel import TINY, Kernel
from cpde_core.fewshot.names import ClassNames
from cpde_core.fewshot.scoring import Scorer, Scores
from cpde_core.fewshot.views import Views, split_views, whole_view
from cpde_core.fewshot.weighting import Separation

# A class with more examples than this leaves out several at a time.
MAX_FOLDS = 20


@dataclass(frozen=True)
class _Fitted:
    """Prototypes or a linear classifier after fitting: a weight for each support example."""

    weights: Tensor  # [S, way]
    intercepts: Tensor  # [way]

    @classmethod
    def of(cls, classifier: ClassifierName, support: Tensor, one_hot: Tensor) -> "_Fitted":
        """Read them off the scores of made-up queries: one that meets each example alone, and one that meets none."""
        count = len(one_hot)
        probes = Kernel(support, torch.eye(count + 1, count)[None], torch.ones(1, count + 1))
        [scores] = CLASSIFIERS[classifier](probes, one_hot)
        return cls(scores[:-1] - scores[-1], scores[-1])


class SupportSet:
    """A single episode, of any number of examples a class: `embeddings` [S, D] and class numbers `targets` [S].

    It is fitted once, by `classifier` and by prototypes. See `Scorer` for the other arguments.
    """

    def __init__(
        self,
        embeddings: Tensor,
        targets: Tensor,
        views: Views | None = None,
        names: ClassNames | None = None,
        classifier: ClassifierName = "prototype",
    ) -> None:
        self.embeddings = embeddings
        self.targets = targets
        self.one_hot = F.one_hot(targets).float()
        self.views = views or whole_view(embeddings)
        self.names = names
        self.classifier = resolve_classifier(classifier, self.one_hot)
        self._scorer = Scorer(embeddings, views, names, len(embeddings) ** 2)
        rows = torch.arange(len(embeddings))
        kernel, [weights] = self._scorer.kernel(self._episode(rows, rows[:0]), self.one_hot)
        self.view_weights = {
            each.view.name: weight for each, weight in zip(self._scorer.products, weights.tolist(), strict=True)
        }
        self.separation = Separation.of(kernel.cosines().support, self.one_hot)
        self._norms = kernel.support[0].diagonal().sqrt().clamp_min(TINY)
        self._fitted = {name: _Fitted.of(name, kernel.support, self.one_hot) for name in {self.classifier, "prototype"}}

    def scores(self, queries: Tensor) -> Scores:
        """Of `queries` [Q, D]. Both terms are [Q, classes]."""
        return self._scores(queries, self._projections(queries), self.classifier)

    def own_and_prototype_scores(self, queries: Tensor) -> tuple[Tensor, Tensor]:
        """The totals by the set's own classifier and by prototypes, from one kernel."""
        projections = self._projections(queries)
        own, prototype = (self._scores(queries, projections, name).total for name in (self.classifier, "prototype"))
        return own, prototype

    def cosines(self, queries: Tensor) -> Tensor:
        """[Q, S]: how like each example each query is."""
        return self._projections(queries) / self._norms

    def name_trust(self) -> Tensor | None:
        """[classes]: the probability that each name describes its class."""
        fits = self._scorer.name_fits
        return None if self.names is None or fits is None else self.names.trust(fits[None], self.one_hot)[0]

    def held_out(self, classifier: ClassifierName | None = None) -> tuple[Tensor, Tensor]:
        """Leave-one-out: the classes [M] and scores [M, classes] of all examples that have a classmate."""
        # Every class leaves an example out at the same time, so that none is at a disadvantage.
        ranks = (self.one_hot.cumsum(0) * self.one_hot).sum(1).long() - 1
        folds = torch.where(self.one_hot.sum(0)[self.targets] > 1, ranks % MAX_FOLDS, -1)
        targets, scores = [self.targets[:0]], [self.one_hot[:0]]
        for fold in range(int(folds.max()) + 1):
            [query], [support] = torch.where(folds == fold), torch.where(folds != fold)
            episode = self._episode(support, query)
            targets.append(self.targets[query])
            scores.append(self._scorer.scores(episode, self.one_hot[support], classifier or self.classifier).total[0])
        return torch.cat(targets), torch.cat(scores)

    def _scores(self, queries: Tensor, projections: Tensor, classifier: ClassifierName) -> Scores:
        fitted, fits = self._fitted[classifier], self._scorer.name_fits
        examples = projections @ fitted.weights + fitted.intercepts
        if self.names is None or fits is None:
            return Scores(examples, None)
        query_fits = self.names.fits(queries, self.views)
        return Scores(examples, self.names.scores(fits[None], query_fits[None], self.one_hot, classifier in FITTED)[0])

    def _projections(self, queries: Tensor) -> Tensor:
        """[Q, S]: the summed kernel, over each query's length."""
        parts = split_views(queries, self.views)
        products, squares = torch.zeros(len(queries), len(self.targets)), torch.zeros(len(queries))
        for each in self._scorer.products:
            weight, part = self.view_weights[each.view.name], parts[each.view.name]
            products = products + weight * each.view.products(part, each.embeddings)
            # A score's gradient then treats the length as fixed, which makes the score a sum over channels.
            squares = squares + weight * each.view.own_products(part.detach())
        return products / squares.sqrt().clamp_min(1e-3)[:, None]

    def _episode(self, support: Tensor, query: Tensor) -> Episodes:
        return Episodes(torch.arange(self.one_hot.shape[1])[None], support[None], query[None])
