"""Class names as evidence, each trusted as far as its own examples bear it out."""

from dataclasses import dataclass

import torch
from pydantic import PositiveFloat
from torch import Tensor

from cpde_core.fewshot.views import Views, split_views
from cpde_core.settings import Settings

# Names tend to be nearly all false, mixed or nearly all true; and how often each of these happens.
_TRUE_SHARES, _TRUE_SHARE_PRIOR = (0.03, 0.5, 0.97), (0.3, 0.1, 0.6)


class NamePriors(Settings):
    """How a model's names usually fit clips, as inner products with one view."""

    view: str = "appearance"
    true_mean: PositiveFloat
    true_spread: PositiveFloat
    # A false name's fit is 0 on average, with one part of this spread for the class and one for each example.
    false_spread: PositiveFloat
    weight: PositiveFloat
    # The fit that says nothing. By default it is the examples' mean, so that a name that suits the room is no help.
    baseline: float | None = None


@dataclass(frozen=True)
class ClassNames:
    vectors: Tensor  # [classes, the view's channels]
    priors: NamePriors

    def fits(self, embeddings: Tensor, views: Views) -> Tensor:
        """[N, D] → [N, classes]."""
        return split_views(embeddings, views)[self.priors.view] @ self.vectors.T

    def trust(self, support_fits: Tensor, one_hot: Tensor) -> Tensor:
        """The probability [E, way] that each name describes its class, from the examples' fits [E, S, way]."""
        priors, shots = self.priors, one_hot.sum(0)
        fits = (one_hot / shots).T @ support_fits
        own = fits.diagonal(dim1=1, dim2=2)
        # A name that fits another class better is probably that class's.
        fit = own - (fits.amax(1) - own)
        false_spread = priors.false_spread * (1 + 1 / shots).sqrt()
        if_false = -(fit.clamp_min(0) / false_spread).square() / 2 - false_spread.log()
        shortfall = (priors.true_mean - fit).clamp_min(0)
        if_true = -(shortfall / priors.true_spread).square() / 2 - torch.tensor(priors.true_spread).log()
        # One good name, however good, does not vouch for the others.
        log_odds = (if_true - if_false).clamp_max(6)[..., None]
        shares = torch.tensor(_TRUE_SHARES)
        likelihoods = torch.logaddexp(log_odds + shares.log(), (1 - shares).log())
        share_posterior = (likelihoods.sum(1, keepdim=True) + torch.tensor(_TRUE_SHARE_PRIOR).log()).softmax(2)
        return (share_posterior * torch.sigmoid(log_odds + shares.logit())).sum(2)

    def scores(self, support_fits: Tensor, query_fits: Tensor, one_hot: Tensor, is_fitted: bool) -> Tensor:
        """The names' term [E, Q, way]: weight · trust · (fit − baseline), so a name can also speak against.

        Names should fade as examples are added. A fitted classifier's scores grow with them, and cosines do not,
        so beside cosines the term is divided by √shots.
        """
        weight = self.priors.weight * self.trust(support_fits, one_hot)
        fading = 1 if is_fitted else one_hot.sum(0).rsqrt()
        baseline = support_fits.mean(1, keepdim=True) if self.priors.baseline is None else self.priors.baseline
        return fading * weight[:, None] * (query_fits - baseline)
