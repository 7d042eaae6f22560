"""Which examples make up each step. An epoch's draw depends on the seed and its own number alone."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cpde_core.fewshot.episodes import sample_episodes
from cpde_core.training.settings import TrainSettings


def steps_per_epoch(examples: int, settings: TrainSettings) -> int:
    """An episodic epoch sees as many examples as any other."""
    episodic = settings.episodic
    size = episodic.per_step * episodic.way * (episodic.shot + episodic.queries) if episodic else settings.batch_size
    return max(1, examples // size)


def draw_batches(labels: Sequence[str], settings: TrainSettings, seed: int, epoch: int) -> Tensor:
    """Row numbers [steps, parts, rows]. Processes share a step's parts, which are single examples or whole episodes."""
    random, steps = np.random.default_rng([seed, epoch]), steps_per_epoch(len(labels), settings)
    episodic = settings.episodic
    if episodic is None:
        return torch.from_numpy(random.permutation(len(labels))[: steps * settings.batch_size]).view(steps, -1, 1)
    count, episode_seed = steps * episodic.per_step, int(random.integers(2**63))
    drawn = sample_episodes(labels, episodic.way, episodic.shot, episodic.queries, count, episode_seed)
    return torch.cat([torch.cat([each.support, each.query], 1) for each in drawn]).view(steps, episodic.per_step, -1)
