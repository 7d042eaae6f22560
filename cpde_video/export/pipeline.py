"""The steps of `predict` as one module, for the tracer to follow."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from cpde_core.fewshot.calibration import familiarity
from cpde_video.export.compact import CompactForm
from cpde_video.features.crop import cut_out, picture_size, whole_box
from cpde_video.features.model import VideoModel

# From embeddings [Q, channels] to probabilities and z-scores, both [Q, classes].
Judge = Callable[[Tensor], tuple[Tensor, Tensor]]


class FramesToInputs(nn.Module):
    """`Preprocessing.shrink` and then `inputs`. A graph cannot branch on its input, so each crop may be a no-op."""

    def __init__(self, model: VideoModel) -> None:
        super().__init__()
        self.preprocessing = model.preprocessing
        self.size = model.encoder.backbone.size
        self.compact_form = CompactForm(model.preprocessing.short_side)

    def forward(self, pixels: Tensor) -> Tensor:
        preprocessing = self.preprocessing
        if preprocessing.region:
            pixels = cut_out(pixels, preprocessing.region.corners(picture_size(pixels)))
        crops_first = torch.as_tensor(preprocessing.crops_first(picture_size(pixels).min()))
        pixels = self.compact_form(self._cropped(pixels, crops_first))
        return preprocessing.fitted(self._cropped(pixels, ~crops_first), self.size).float()

    def _cropped(self, pixels: Tensor, is_wanted: Tensor) -> Tensor:
        return cut_out(pixels, torch.where(is_wanted, self.preprocessing.box(pixels), whole_box(pixels)))


class Pipeline(nn.Module):
    """uint8 [T, H, W, 3] → the probabilities [classes], and the familiarity."""

    def __init__(self, model: VideoModel, judge: Judge) -> None:
        super().__init__()
        self.inputs = FramesToInputs(model)
        self.network = model.encoder.traceable_network()
        self.head = model.head
        self.judge = judge

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        probabilities, z_scores = self.judge(self.head(self.network(self.inputs(frames)[None])))
        return probabilities[0].float(), familiarity(z_scores)[0]
