"""OTAM and Bi-MHM on 5-way 5-shot episodes, beside a loop over episodes that matches each one's pairs together."""

from functools import partial

import torch
import torch.nn.functional as F

from benchmarks.speed.timing import race, rate_row
from cpde_core import evaluate_episodes, sample_episodes
from cpde_core.fewshot.matching.scorer import MATCHERS

EPISODES, WAY, SHOT = 10_000, 5, 5
# The size of Kinetics-100's test split, and of a set of one's own.
SETS = (24, 100), (10, 20)


def plain_loop(frames, labels, match):
    units, right = F.normalize(frames, dim=2), 0
    for batch in sample_episodes(labels, WAY, SHOT, 1, EPISODES, seed=0):
        for support, query in zip(batch.support, batch.query, strict=True):
            distances = match(1 - torch.einsum("qid,sjd->ijqs", units[query], units[support]))
            right += (distances.view(WAY, WAY, SHOT).mean(2).argmin(1) == torch.arange(WAY)).sum()
    return right


def measure(options):
    torch.manual_seed(0)
    for classes, each in SETS:
        frames, labels = torch.randn(classes * each, 8, 768), list(range(classes)) * each
        for name, match in MATCHERS.items():
            ours = partial(evaluate_episodes, frames, labels, WAY, SHOT, 1, EPISODES, classifier=name)
            times = race(partial(plain_loop, frames, labels, match), ours, rounds=1)
            yield rate_row(f"{name}, {len(frames):,} clips", "a loop over episodes", "episodes", EPISODES, *times)
