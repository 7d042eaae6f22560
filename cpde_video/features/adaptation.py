"""Fitting a pretrained model to a user's camera, from clips without labels."""

from collections.abc import Iterable

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_video.features.factory import with_constants
from cpde_video.features.heads.statistics import StatisticsHead
from cpde_video.features.model import VideoModel

# The number of clips at which they are half believed.
_PRIOR_CLIPS = 20


def adapted(model: VideoModel, features: Iterable[Tensor]) -> VideoModel:
    """Quieten the channels that vary most over time in these clips' `features`, each [T, D].

    A channel's scale is divided by √(1 − s + s·r), where r is its variance over its part's mean, and
    s = n / (n + 20) for n clips. That is done once, so no query's answer depends on another query.
    """
    head = model.head
    if model.run or not isinstance(head, StatisticsHead):
        raise CpdeError("Unlabelled clips adapt a pretrained model only, not a trained run or pooling=mean.")
    variances, count = torch.zeros(head.layout.pooled + head.layout.moved), 0
    for clip in features:
        pooled, moved, _, _ = head.layout.split(clip)
        variances, count = variances + head.varying(head.frame_vectors(pooled), moved).square().mean(0), count + 1
    share, state = count / (count + _PRIOR_CLIPS), head.state_dict()
    for name, part in zip(
        ("scale", "moved_scale"), (variances + 1e-12).split([head.layout.pooled, head.layout.moved]), strict=True
    ):
        state[name] = state[name] / (1 - share + share * part / part.mean()).sqrt()
    return with_constants(model, head.recipe, state, model.name)
