"""One fixed set of examples, against which any number of queries are scored."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.fewshot.classifiers import ClassifierName
from cpde_core.fewshot.classifiers.kernel import Kernel
from cpde_core.fewshot.episodes import Episodes
from cpde_core.fewshot.evidence import Separation
from cpde_core.fewshot.scoring import Fitted, Scorer, Scores

# A class with more examples than this leaves out several at a time.
MAX_FOLDS = 20


class SupportSet:
    """A single episode, of any number of examples a class: `embeddings` [N, D] and class numbers `targets` [N].

    See `Scorer` for the other arguments.
    """

    def __init__(
        self,
        embeddings: Tensor,
        targets: Tensor,
        optional_channels: int = 0,
        name_vectors: Tensor | None = None,
    ) -> None:
        self.embeddings = embeddings
        self.targets = targets
        self.one_hot = F.one_hot(targets).float()
        self.optional_channels = optional_channels
        self.name_vectors = name_vectors
        self._fitted: dict[ClassifierName, Fitted] = {}
        self._held_out: dict[ClassifierName, tuple[Tensor, Tensor]] = {}

    def scores(self, queries: Tensor, classifier: ClassifierName = "prototype") -> Scores:
        """Both terms are [1, Q, classes]."""
        if classifier not in self._fitted:
            self._fitted[classifier] = Fitted.of(classifier, self._own_kernel().support, self.one_hot)
        count = len(self.embeddings)
        rows = torch.arange(count + len(queries))
        scorer = Scorer(torch.cat([self.embeddings, queries]), self.optional_channels, self.name_vectors)
        return scorer.scores(
            self._episode(rows[:count], rows[count:]), self.one_hot, classifier, self._fitted[classifier]
        )

    def held_out(self, classifier: ClassifierName) -> tuple[Tensor, Tensor]:
        """Leave-one-out: the classes [M] and scores [M, classes] of all examples that have a classmate."""
        if classifier not in self._held_out:
            self._held_out[classifier] = self._hold_out(classifier)
        return self._held_out[classifier]

    def _hold_out(self, classifier: ClassifierName) -> tuple[Tensor, Tensor]:
        scorer = Scorer(self.embeddings, self.optional_channels, self.name_vectors, len(self.embeddings) ** 2)
        # Every class leaves an example out at the same time, so that none is at a disadvantage.
        ranks = (self.one_hot.cumsum(0) * self.one_hot).sum(1).long() - 1
        folds = torch.where(self.one_hot.sum(0)[self.targets] > 1, ranks % MAX_FOLDS, -1)
        targets, scores = [self.targets[:0]], [self.one_hot[:0]]
        for fold in range(int(folds.max()) + 1):
            [query], [support] = torch.where(folds == fold), torch.where(folds != fold)
            targets.append(self.targets[query])
            scores.append(scorer.scores(self._episode(support, query), self.one_hot[support], classifier).total[0])
        return torch.cat(targets), torch.cat(scores)

    def separation(self) -> Separation:
        return Separation.of(self._own_kernel().cosines().support, self.one_hot)

    def _own_kernel(self) -> Kernel:
        rows = torch.arange(len(self.embeddings))
        return Scorer(self.embeddings, self.optional_channels).kernel(self._episode(rows, rows[:0]), self.one_hot)

    def _episode(self, support: Tensor, query: Tensor) -> Episodes:
        return Episodes(torch.arange(self.one_hot.shape[1])[None], support[None], query[None])
