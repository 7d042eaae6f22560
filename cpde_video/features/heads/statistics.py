"""The head of pretrained models: a few statistics over time, each a view of its own.

With x_t a frame's standardised features, and v_t = x_t − mean(x):

    appearance   mean(x)
    dynamics     the rows v_t, compared by the directions that they span
    order        Σ_t p_k(t)·v_t, for the first orthogonal polynomials p_k
    change       mean |x_t+1 − x_t|, less its usual value
    rise         the mean of the backbone's detectors of vertical motion
    motion       how much the pixels change. It has no weight, and serves "none of these".
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.fewshot.views import View, split_views
from cpde_video.backbones.base import Layout
from cpde_video.features.heads.base import TemporalHead
from cpde_video.features.heads.recipe import Recipe

WHITENED_DIRECTIONS = 96


class StatisticsHead(TemporalHead):
    centre: Tensor
    scale: Tensor
    moved_scale: Tensor
    nuisance: Tensor
    change_centre: Tensor
    polynomials: Tensor

    def __init__(self, layout: Layout, frames: int, recipe: Recipe) -> None:
        super().__init__()
        self.layout = layout
        self.recipe = recipe
        self.register_buffer("centre", torch.zeros(layout.pooled))
        self.register_buffer("scale", torch.ones(layout.pooled))
        self.register_buffer("moved_scale", torch.ones(layout.moved))
        self.register_buffer("nuisance", torch.zeros(WHITENED_DIRECTIONS, layout.pooled))
        self.register_buffer("change_centre", torch.zeros(layout.pooled))
        self.register_buffer("polynomials", _polynomials(frames, recipe.order_terms), persistent=False)
        varying = layout.pooled + layout.moved
        shapes: dict[str, dict[str, Any]] = {
            "appearance": {"channels": layout.pooled},
            "dynamics": {"channels": (frames + 1) * varying, "rows": frames + 1},
            "order": {"channels": recipe.order_terms * varying},
            "change": {"channels": layout.pooled},
            "rise": {"channels": layout.rise},
            "motion": {"channels": 1},
        }
        self.views = [View(name=name, **shapes[name], **dict(each)) for name, each in recipe.views.items()]

    def whiten(self, vectors: Tensor) -> Tensor:
        """Take away a share of each nuisance direction: the square of its length."""
        return vectors - vectors @ self.nuisance.T @ self.nuisance

    def frame_vectors(self, pooled: Tensor) -> Tensor:
        """Single frames, in the form in which they compare best."""
        frames = F.normalize(pooled, dim=-1) if self.recipe.unit_frames else pooled
        return self.whiten((frames - self.centre) * self.scale)

    def varying(self, frames: Tensor, moved: Tensor) -> Tensor:
        """v_t, from `frame_vectors` and the backbone's `moved` part."""
        both = torch.cat([frames, moved * self.moved_scale], -1)
        return both - both.mean(-2, keepdim=True)

    def forward(self, features: Tensor) -> Tensor:
        shares, floor = self._shares(features)
        parts = {name: share.sum(1) for name, share in shares.items()}
        parts["dynamics"] = torch.cat([shares["dynamics"], floor], 1).flatten(1)
        return torch.cat([parts[view.name] for view in self.views], 1)

    def frame_contributions(self, features: Tensor, weights: Tensor) -> Tensor:
        shares, floor = self._shares(features[None])
        total = torch.zeros(len(features))
        for name, part in split_views(weights, self.views).items():
            if name == "dynamics":
                rows = part.view(len(features) + 1, -1)
                total += (shares[name][0] * rows[:-1]).sum(1) + floor[0, 0] @ rows[-1] / len(features)
            else:
                total += shares[name][0] @ part
        return total

    def name_vectors(self, text_features: Tensor) -> Tensor:
        """Centred text features [classes, D], as unit vectors beside the appearance of clips."""
        return F.normalize(self.whiten(text_features))

    def primitives(self, embeddings: Tensor) -> Tensor:
        """abs(W) and ER suit activations that are never negative, so each sign of the appearance is its own."""
        appearance = split_views(embeddings, self.views)["appearance"]
        return torch.cat([appearance, -appearance], 1).relu()

    def primitive_of(self, view: str, channel: int, value: float) -> int | None:
        return channel + self.layout.pooled * (value < 0) if view == "appearance" else None

    def _shares(self, features: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """Each frame's share [B, T, C] of each view; and the last row of dynamics [B, 1, C], which is no frame's."""
        pooled, moved, rise, motion = self.layout.split(features)
        frames, count = self.frame_vectors(pooled), features.shape[1]
        appearance, varying = self._unit_sum(frames), self.varying(frames, moved)
        # With this row, still clips compare by their looks rather than by their noise.
        floor = F.pad(self.recipe.dynamics_floor * appearance.sum(1, keepdim=True), (0, self.layout.moved))
        rows = torch.cat([varying, floor], 1)
        length = self._held((rows @ rows.mT).square().sum((1, 2), keepdim=True).clamp_min(1e-24) ** 0.25)
        order = (self.polynomials[:, :, None] * varying[:, :, None]).flatten(2)
        # Each step is shared by the two frames that it lies between.
        steps = F.pad((frames[:, 1:] - frames[:, :-1]).abs(), (0, 0, 1, 1))
        change = (steps[:, 1:] + steps[:, :-1]) / (2 * max(1, count - 1)) - self.change_centre / count
        shares = {
            "appearance": appearance,
            "dynamics": varying / length,
            "order": self._unit_sum(order, self.recipe.order_floor),
            "change": self._unit_sum(change),
            "rise": self._unit_sum(rise / count, 1e-3),
            "motion": motion / count,
        }
        return shares, floor / length

    def _unit_sum(self, shares: Tensor, floor: float = 1e-6) -> Tensor:
        """Scale shares [B, T, C] so that their sum over frames has unit length, unless it is under `floor`."""
        return shares / self._held((shares.sum(1, keepdim=True).square().sum(2, keepdim=True) + floor**2).sqrt())

    def _held(self, length: Tensor) -> Tensor:
        """Outside training, gradients serve heatmaps, and should trace the same sum as the shares do."""
        return length if self.training else length.detach()


def _polynomials(frames: int, terms: int) -> Tensor:
    """[frames, terms]: orthogonal over the frames, of degree k = 1, 2, … and length 1/√k; zero past degree T − 1."""
    powers = torch.linalg.vander(torch.linspace(-1, 1, frames, dtype=torch.float64), N=terms + 1)
    basis, triangle = torch.linalg.qr(powers)
    basis = (basis * triangle.diagonal().sign())[:, 1:].float()
    return F.pad(basis, (0, terms - basis.shape[1])) / torch.arange(1, terms + 1).sqrt()
