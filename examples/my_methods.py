"""A backbone, a temporal head and a classifier of your own. `docs/code.md` has the commands that use them."""

import torch

from cpde_core import View
from cpde_video.backbones.base import Backbone, Layout, Network
from cpde_video.features.heads.base import TemporalHead


class ColourGrid(Backbone):
    size, layout = 32, Layout(pooled=3 * 4 * 4)

    def build(self, frames):
        return ColourGridNetwork(torch.nn.AdaptiveAvgPool2d(4), mean=(0.5,) * 3, std=(0.5,) * 3)


class ColourGridNetwork(Network):
    def features(self, clips):
        return self.network(self.normalized(clips).flatten(0, 1)).reshape(*clips.shape[:2], -1)


class ProjectedMean(TemporalHead):
    def __init__(self, layout, units):
        super().__init__()
        self.layout, self.project = layout, torch.nn.Linear(layout.pooled, units)
        self.views = [View(name="projected", channels=units)]

    def forward(self, features):
        return self.project(self.layout.split(features).pooled).mean(1)

    def frame_contributions(self, features, weights):
        return self.project(self.layout.split(features).pooled) @ weights / len(features)


def soft_neighbours(kernel, one_hot, temperature=10):
    return (temperature * kernel.cosines().query).softmax(2) @ one_hot
