"""CORL's dictionaries: what parts look like, and where they tend to lie."""

import warnings

import torch
import torch.nn.functional as F
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

_MAX_FLOATS_PER_MATCH = {"cpu": 2**20, "cuda": 2**27}


class ComponentDictionary(nn.Module):
    def __init__(self, components: int, channels: int) -> None:
        super().__init__()
        # Nothing responds to them until they are started.
        self.items = nn.Parameter(torch.zeros(components, channels))

    def start(self, features: Tensor) -> None:
        """By k-means on the feature vectors of [N, C, positions]."""
        self.items.data.copy_(_spherical_k_means(features.mT.flatten(0, 1), len(self.items)))

    def forward(self, features: Tensor) -> Tensor:
        """A_b(p) = cos(d_b, f_p): [N, C, positions] → [N, B, positions]."""
        return F.normalize(self.items) @ F.normalize(features)


class MapDictionary(nn.Module):
    def __init__(self, maps: int, positions: int) -> None:
        super().__init__()
        self.items = nn.Parameter(torch.rand(maps, positions))

    def start(self, activations: Tensor) -> None:
        """By k-means on real activation maps. Among random maps, the flattest few would tend to win every match."""
        # A component that is silent in an image counts as flat there.
        centres = _spherical_k_means(activations.flatten(0, 1) + 1e-3, len(self.items))
        self.items.data.copy_(centres * centres.shape[1] ** 0.5)

    @torch.no_grad()
    def select(self, activations: Tensor) -> Tensor:
        """argmax_v cos(S_v, A_b): [N, B, positions] → [N, B]. The length of A_b does not change the winner."""
        rows = max(1, _MAX_FLOATS_PER_MATCH[activations.device.type] // len(self.items))
        # Half precision would make near ties of most matches.
        with torch.autocast(activations.device.type, enabled=False):
            units = F.normalize(self.items).T
            winners = [(chunk @ units).max(1).indices for chunk in activations.flatten(0, 1).float().split(rows)]
        return torch.cat(winners).view(activations.shape[:2])

    def forward(self, activations: Tensor) -> Tensor:
        """O_b = A_b ⊙ S_v."""
        return activations * F.embedding(self.select(activations), self.items)


def _spherical_k_means(points: Tensor, count: int) -> Tensor:
    """Unit centres [count, D], from a sample of the points."""
    picks = torch.randperm(len(points))[: 20 * count]
    sample = F.normalize(points.float().cpu()[picks.repeat(-(-count // len(picks)))])
    k_means = KMeans(count, n_init=1, max_iter=20, random_state=int(torch.randint(2**31, ())))
    # Threads would add up in varying order, and so give varying centres.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return F.normalize(torch.from_numpy(k_means.fit(sample.numpy()).cluster_centers_))
