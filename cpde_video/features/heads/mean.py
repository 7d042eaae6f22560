"""The untrained backbone, as papers report it."""

from torch import Tensor

from cpde_core.fewshot.views import View
from cpde_video.features.heads.base import TemporalHead


class MeanHead(TemporalHead):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.views = [View(name="appearance", channels=channels)]

    def shares(self, features: Tensor) -> dict[str, Tensor]:
        return {"appearance": features / features.shape[1]}
