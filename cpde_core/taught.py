"""One fixed set of examples, against which any number of queries are scored."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.classifiers import ClassifierName
from cpde_core.episodes import Episodes
from cpde_core.evidence import Separation
from cpde_core.scoring import Scorer, Scores

# Up to so many examples are held out one at a time; beyond that, a few at a time.
_MOST_FOLDS = 200


class TaughtClasses:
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
        self.members = F.one_hot(targets).float()
        self.optional_channels = optional_channels
        self.name_vectors = name_vectors

    def scores(self, queries: Tensor, classifier: ClassifierName = "prototype") -> Scores:
        """Both terms are [1, Q, classes]."""
        count = len(self.embeddings)
        rows = torch.arange(count + len(queries))
        scorer = Scorer(torch.cat([self.embeddings, queries]), self.optional_channels, self.name_vectors)
        return scorer.scores(self._episode(rows[:count], rows[count:]), self.members, classifier)

    def held_out(self, classifier: ClassifierName) -> tuple[Tensor, Tensor]:
        """Leave-one-out: the classes [M] and scores [M, classes] of all examples that have a classmate."""
        scorer = Scorer(self.embeddings, self.optional_channels, self.name_vectors, len(self.embeddings) ** 2)
        # Sorted by class and dealt out in turn, so that no fold takes a whole class.
        by_class = self.targets.argsort(stable=True)
        eligible = by_class[self.members.sum(0)[self.targets[by_class]] > 1]
        targets, scores = [self.targets[:0]], [self.members[:0]]
        for fold in range(min(len(eligible), _MOST_FOLDS)):
            query = eligible[fold::_MOST_FOLDS]
            support = by_class[~torch.isin(by_class, query)]
            targets.append(self.targets[query])
            scores.append(scorer.scores(self._episode(support, query), self.members[support], classifier).total[0])
        return torch.cat(targets), torch.cat(scores)

    def separation(self) -> Separation:
        rows = torch.arange(len(self.embeddings))
        kernel = Scorer(self.embeddings, self.optional_channels).kernel(self._episode(rows, rows[:0]), self.members)
        return Separation.of(kernel.cosines().support, self.members)

    def _episode(self, support: Tensor, query: Tensor) -> Episodes:
        return Episodes(torch.arange(self.members.shape[1])[None], support[None], query[None])
