"""The loss of episodic training: prototypical networks (Snell et al., NeurIPS 2017), with the cosine as similarity."""

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.training.settings import Episodic


def episode_terms(embeddings: Tensor, settings: Episodic) -> dict[str, Tensor]:
    """−log softmax_k(logit_scale · cos(query, p_k)) at the true class, where p_k is the mean of class k's support.

    `embeddings` [E × way × (shot + queries), D] hold each episode's support and then its queries, class by class.
    """
    way, sizes = settings.way, [settings.way * settings.shot, settings.way * settings.queries]
    support, queries = embeddings.float().unflatten(0, (-1, sum(sizes))).split(sizes, 1)
    prototypes = support.unflatten(1, (way, settings.shot)).mean(2)
    # The scale would multiply the rounding errors of half precision.
    with torch.autocast(embeddings.device.type, enabled=False):
        logits = settings.logit_scale * (F.normalize(queries, dim=2) @ F.normalize(prototypes, dim=2).mT).flatten(0, 1)
    truth = torch.arange(len(logits), device=logits.device) // settings.queries % way
    return {
        "episode": F.cross_entropy(logits, truth),
        "episode_accuracy": 100 * (logits.argmax(1) == truth).float().mean(),
    }
