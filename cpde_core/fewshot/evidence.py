"""How far to trust evidence that helps some tasks and harms others. The support examples decide.

The constants were chosen on the validation and training classes of the data in `docs/results.md`.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

# How much closer two examples of one class usually are than two of different classes, as a share of the
# room between the latter and a perfect match; and how many measured pairs that belief is worth.
_USUAL_SEPARATION = 0.22
_PRIOR_PAIRS = 3

_USUAL_OPTIONAL_WEIGHT = 0.15
_OPTIONAL_GAIN = 4.0

# The cosine between a class's examples and its name, when the name is true.
_TRUE_NAME_MEAN, _TRUE_NAME_SPREAD = 0.21, 0.12
# Its spread around 0 when the name is false: one part for the class, and one for each example.
_FALSE_NAME_SPREAD = 0.043
# Names tend to be nearly all false, mixed or nearly all true; and how often each of these happens.
_TRUE_SHARES, _TRUE_SHARE_PRIOR = (0.03, 0.5, 0.97), (0.3, 0.1, 0.6)
_NAME_WEIGHT = 2.7


@dataclass(frozen=True)
class Separation:
    """How well a kernel tells the support classes apart, for each of E episodes."""

    between: Tensor  # the mean product of examples of different classes
    excess: Tensor  # how much higher it is within classes, at least 0
    pairs: float  # the number of pairs within classes

    @classmethod
    def of(cls, products: Tensor, one_hot: Tensor) -> "Separation":
        """From products [E, S, S] and one-hot classes [S, way]."""
        same_class = ((products @ one_hot) * one_hot).sum((1, 2))
        same_count, count = float(one_hot.sum(0).square().sum()), len(one_hot)
        between = (products.sum((1, 2)) - same_class) / max(1, count**2 - same_count)
        within = (same_class - products.diagonal(dim1=1, dim2=2).sum(1)) / max(1, same_count - count)
        return cls(between, (within - between).clamp_min(0), (same_count - count) / 2)

    @property
    def room(self) -> Tensor:
        """Small where all examples look alike, as with one camera or features that are not centred."""
        return (1 - self.between).clamp(1e-3, 1)

    def believed_excess(self, usual: float = _USUAL_SEPARATION) -> Tensor:
        """The excess, drawn towards the usual one while there are few pairs."""
        return (self.pairs * self.excess + _PRIOR_PAIRS * usual * self.room) / (self.pairs + _PRIOR_PAIRS)


def optional_weight(main: Separation, optional: Separation) -> Tensor:
    """The weight [E] of the optional channels: high where they separate the classes and the others do not.

    As in linear discriminant analysis, each part counts by its share of signal, over its noise.
    """
    main_signal = main.believed_excess()
    signal = optional.believed_excess(_USUAL_OPTIONAL_WEIGHT * _USUAL_SEPARATION / _OPTIONAL_GAIN)
    main_noise, noise = (main.room - main_signal).clamp_min(0), (1 - signal).clamp_min(0.05)
    return _OPTIONAL_GAIN * (signal / noise) * main_noise / (main_signal / main.room)


def name_trust(support_cosines: Tensor, one_hot: Tensor) -> Tensor:
    """The probability [E, way] that each name describes its class, from example-to-name cosines [E, S, way]."""
    shots = one_hot.sum(0)
    fits = (one_hot / shots).T @ support_cosines
    own = fits.diagonal(dim1=1, dim2=2)
    # A name that fits another class better is probably that class's.
    fit = own - (fits.amax(1) - own)
    false_spread = _FALSE_NAME_SPREAD * (1 + 1 / shots).sqrt()
    if_false = -(fit.clamp_min(0) / false_spread).square() / 2 - false_spread.log()
    shortfall = (_TRUE_NAME_MEAN - fit).clamp_min(0)
    if_true = -(shortfall / _TRUE_NAME_SPREAD).square() / 2 - torch.tensor(_TRUE_NAME_SPREAD).log()
    # One good name, however good, does not vouch for the others.
    log_odds = (if_true - if_false).clamp_max(6)[..., None]
    shares = torch.tensor(_TRUE_SHARES)
    likelihoods = torch.logaddexp(log_odds + shares.log(), (1 - shares).log())
    share_posterior = (likelihoods.sum(1, keepdim=True) + torch.tensor(_TRUE_SHARE_PRIOR).log()).softmax(2)
    return (share_posterior * torch.sigmoid(log_odds + shares.logit())).sum(2)


def name_scores(support_cosines: Tensor, query_cosines: Tensor, one_hot: Tensor) -> Tensor:
    """The names' term of the scores, [E, Q, way]."""
    weight = _NAME_WEIGHT * name_trust(support_cosines, one_hot)
    # Measured from halfway to a true name's cosine, a trusted name can also speak against its class.
    return weight[:, None] * (query_cosines - _TRUE_NAME_MEAN / 2)
