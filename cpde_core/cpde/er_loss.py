"""The Enlarging-Reducing loss: equation 6 of CPDE (Zou et al., ACM MM 2020)."""

from torch import Tensor

from cpde_core.errors import CpdeError


def er_loss(
    features: Tensor,
    weights: Tensor,
    labels: Tensor,
    top: int = 5,
    enlarge: float = 1.0,
    reduce: float = 0.5,
    *,
    literal: bool = False,
) -> Tensor:
    """Return the batch mean of −λ1·Σ_top f + λ2·Σ_rest |f|.

    Args:
        features: [B, D], used as given, raw or normalised.
        weights: [classes, D]. A class's `top` channels are those of largest magnitude.
        labels: [B].
        top: D*, the number of channels to enlarge.
        enlarge: λ1.
        reduce: λ2.
        literal: Reduce f, as the paper prints it, instead of |f|. The two agree after a ReLU;
            on signed features the literal form drives the rest to their minimum, not to zero.
    """
    if not 0 <= top <= features.shape[1]:
        raise CpdeError(f"The ER loss cannot enlarge {top} of {features.shape[1]} channels. Lower `top`.")
    important = weights.abs().topk(top).indices[labels]
    enlarged = features.gather(1, important)
    rest = features.scatter(1, important, 0.0)
    reduced = rest if literal else rest.abs()
    return (-enlarge * enlarged.sum(1) + reduce * reduced.sum(1)).mean()
