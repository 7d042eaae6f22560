"""A clip whose embedding can be traced back to places in its frames."""

import numpy as np
import torch
from torch import Tensor

from cpde_core.reports.pages import as_picture, overlay
from cpde_video.backbones.tracing import TracedFrames
from cpde_video.decoding.clip import Clip
from cpde_video.features.model import VideoModel


class TracedClip:
    def __init__(self, model: VideoModel, clip: Clip) -> None:
        self.inputs = model.inputs(clip)
        self.frames = [as_picture(frame) for frame in self.inputs]
        self.traced = TracedFrames(model.encoder.network, self.inputs.to(model.encoder.device))
        with torch.enable_grad():
            self.embedding = model.embed([self.traced.features])[0]

    @torch.enable_grad()
    def heat(self, direction: Tensor) -> Tensor:
        """[T, h, w], for a direction in the embedding."""
        return self.traced.heatmap(self.embedding @ direction)

    def strongest_frame(self, direction: Tensor) -> np.ndarray:
        heat = self.heat(direction)
        number = int(heat.flatten(1).amax(1).argmax())
        return overlay(self.frames[number], heat[number])
