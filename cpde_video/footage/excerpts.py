"""As much of the taught footage as a recogniser keeps, so that it can learn again without the videos."""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_video.footage.descriptors import FUTURE_STEPS, PAST_STEPS
from cpde_video.footage.marked import MarkedFootage, marked_actions
from cpde_video.footage.supervision import Supervision, choose
from cpde_video.footage.takes import Take

MAX_KEPT_STEPS = 32_768
_EXCERPT_STEPS = 16


def excerpted(videos: Sequence[MarkedFootage], most_steps: int = MAX_KEPT_STEPS) -> list[MarkedFootage]:
    """With their features in memory: all of them, or an even sample by importance that has at most `most_steps`."""
    lengths = [len(video) for video in videos]
    if sum(lengths) <= most_steps:
        return [replace(video, takes=tuple(_cut(take, 0, len(take)) for take in video.takes)) for video in videos]
    importance = _importance(videos)
    excerpts = F.pad(importance, (0, -len(importance) % _EXCERPT_STEPS)).view(-1, _EXCERPT_STEPS).sum(1)
    most = most_steps // _EXCERPT_STEPS
    while True:
        chosen, chances = choose(excerpts, most)
        factors = torch.zeros(len(excerpts)).index_put((chosen,), 1 / chances)
        factors = factors.repeat_interleave(_EXCERPT_STEPS)[: len(importance)]
        is_kept = (
            F.max_pool1d(F.pad(factors, (FUTURE_STEPS, PAST_STEPS))[None], FUTURE_STEPS + PAST_STEPS + 1, 1)[0] > 0
        )
        if is_kept.sum() <= most_steps:
            return list(map(_excerpts, videos, factors.split(lengths), is_kept.split(lengths)))
        most = most * 4 // 5


def _importance(videos: Sequence[MarkedFootage]) -> Tensor:
    """Each action gets a like share besides, so that a rare one is never left out."""
    if not (actions := marked_actions(videos)):
        return torch.ones(sum(map(len, videos)))
    told = Supervision.of(videos, actions)
    marked = told.targets * told.weights[:, None]
    return told.importance / told.importance.sum() + 0.5 * (marked / marked.sum(0).clamp_min(1e-9)).mean(1)


def _excerpts(video: MarkedFootage, factors: Tensor, is_kept: Tensor) -> MarkedFootage:
    takes = []
    for take, own in zip(video.takes, is_kept.split([len(take) for take in video.takes]), strict=True):
        edges = F.pad(own, (1, 1)).diff().nonzero().view(-1, 2).tolist()
        takes += [_cut(take, start, stop) for start, stop in edges]
    counts = factors if video.counts is None else factors * video.counts
    return replace(video, takes=tuple(takes), counts=counts[is_kept])


def _cut(take: Take, start: int, stop: int) -> Take:
    pooled, signs = take.pooled[start:stop].clone(), take.signs[start:stop].clone()
    return Take(take.first_step + start, pooled, torch.empty(stop - start, 0), signs)
