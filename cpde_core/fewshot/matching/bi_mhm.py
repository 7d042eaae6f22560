"""The bidirectional mean Hausdorff metric of HyRSM (Wang et al., CVPR 2022)."""

from torch import Tensor


def bi_mhm(distances: Tensor) -> Tensor:
    """The mean distance from a frame to the other clip's nearest, in both directions."""
    return distances.amin(1).mean(0) + distances.amin(0).mean(0)
