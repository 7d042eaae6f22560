"""Scores for labelled clips."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from cpde_core.errors import CpdeError
from cpde_core.io.splits import class_key
from cpde_video.reporting.scoring.results import Agreement, Confusion, Pair, Suggestion, confusions


class ClipOutcome(NamedTuple):
    true: str | None
    best: str
    familiarity: float


@dataclass(frozen=True)
class ClipScores:
    clips: int
    threshold: float
    accuracy: float
    classes: dict[str, Agreement]
    none: Agreement  # for the answer "none of these"
    confusions: tuple[Confusion, ...]
    untaught: tuple[str, ...]  # true labels that the recogniser lacks, for which "none of these" is right
    suggestion: Suggestion | None  # None without clips of both kinds, as there is then nothing to tell apart

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def score_clips(outcomes: Sequence[ClipOutcome], labels: Sequence[str], threshold: float) -> ClipScores:
    """`labels` are the recogniser's. It answers "none of these" for a familiarity under `threshold`."""
    if not outcomes:
        raise CpdeError("There are no clips to score.")
    taught = {class_key(label): label for label in labels}
    untaught = dict.fromkeys(true for true, _, _ in outcomes if true and class_key(true) not in taught)
    outcomes = [ClipOutcome(true and taught.get(class_key(true)), best, value) for true, best, value in outcomes]
    pairs: Counter[Pair] = Counter((true, best if value >= threshold else None) for true, best, value in outcomes)
    true_counts = Counter(true for true, _ in pairs.elements())
    found_counts = Counter(found for _, found in pairs.elements())

    def agreement(label: str | None) -> Agreement:
        return Agreement.of(true_counts[label], found_counts[label], pairs[label, label])

    return ClipScores(
        clips=len(outcomes),
        threshold=threshold,
        accuracy=sum(pairs[label, label] for label in true_counts) / len(outcomes),
        classes={label: agreement(label) for label in labels},
        none=agreement(None),
        confusions=confusions(pairs),
        untaught=tuple(untaught),
        suggestion=_most_accurate(outcomes) if 0 < true_counts[None] < len(outcomes) else None,
    )


def _most_accurate(outcomes: Sequence[ClipOutcome]) -> Suggestion:
    """Thresholds lie midway between the clips' familiarities. Of equally good ones, the widest gap's is taken."""
    gains: Counter[float] = Counter()
    for true, best, familiarity in outcomes:
        gains[familiarity] += (true is None) - (true == best)
    values = sorted(gains)
    rights = itertools.accumulate(map(gains.__getitem__, values), initial=sum(one.true == one.best for one in outcomes))
    gaps = itertools.pairwise([0.0, *values, 1.0])
    right, _, threshold = max(
        (right, high - low, (low + high) / 2)
        for right, (low, high) in zip(rights, gaps, strict=True)
        if high > low or not high
    )
    return Suggestion(float(threshold), right / len(outcomes))
