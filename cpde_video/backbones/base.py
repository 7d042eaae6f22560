"""What every family of backbones provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from cpde_core.errors import CpdeError
from cpde_core.memory import reporting_out_of_memory
from cpde_video.backbones.motion import grey_levels, motion_level
from cpde_video.backbones.weights import Weights

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Parts(NamedTuple):
    pooled: Tensor  # the network's own output for each frame
    moved: Tensor  # see `motion`; a family may have none of these two
    rise: Tensor
    motion: Tensor


@dataclass(frozen=True)
class Layout:
    """How many channels of a frame's features belong to each of the `Parts`."""

    pooled: int
    moved: int = 0
    rise: int = 0

    @property
    def channels(self) -> int:
        return self.pooled + self.moved + self.rise + 1

    def split(self, features: Tensor) -> Parts:
        return Parts(*features.split([self.pooled, self.moved, self.rise, 1], -1))


@dataclass(frozen=True)
class Places:
    """A layer whose output still has a vector for each place of a frame. Heatmaps are traced to it."""

    layer: nn.Module
    height: int
    width: int
    # Its output is [..., tokens, C] with a frame's places from this token on; or None for [..., C, height, width].
    first_token: int | None


class Network(nn.Module, ABC):
    """A backbone's layers. `network` is the library's own module."""

    mean: Tensor
    std: Tensor

    def __init__(self, network: Any, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(std).view(3, 1, 1), persistent=False)

    def forward(self, clips: Tensor) -> Tensor:
        """[B, T, 3, size, size] in 0..255 → features over time, float32 [B, T, channels]."""
        return torch.cat([self.features(clips).float(), motion_level(grey_levels(clips))], 2)

    @abstractmethod
    def features(self, clips: Tensor) -> Tensor:
        """`forward`, without the level of motion."""

    def normalized(self, clips: Tensor) -> Tensor:
        return ((clips - self.mean) / self.std).to(next(self.network.parameters(), self.mean).dtype)

    def places(self, size: int) -> Places | None:
        """Without them, heatmaps rest on occlusion alone."""
        return None

    def for_inference(self, device: torch.device, dtype: torch.dtype) -> "Network":
        # The weights keep `requires_grad`: without it, torch copies SigLIP's pooling weights once for each token.
        self.network.to(dtype=dtype)
        return self.eval().to(device)


class Backbone(ABC):
    """A family's weights. It knows its own shape at once, and builds its `Network` only when asked."""

    # How the family's models are named on huggingface.co, as a regular expression.
    REPOSITORIES: ClassVar[str | None] = None
    HAS_TEXT: ClassVar[bool] = False

    size: int  # of the square frames that it takes
    layout: Layout
    frames: int = 8  # how many to take from a clip by default
    mixes_frames: bool = False  # whether a frame's features depend on its neighbours
    supervised_on: str | None = None  # a set of actions whose labels it was trained on

    def __init__(self, weights: Weights) -> None:
        self.weights = weights

    @classmethod
    def recognizes(cls, config: dict[str, Any]) -> bool:
        """Whether a `config.json` is of this family. One that is named by `_target_` is not asked."""
        return False

    @abstractmethod
    def build(self, frames: int) -> Network:
        """For clips of so many frames."""

    def encode_text(self, phrases: Sequence[str]) -> Tensor:
        """[phrases, channels]: vectors that match the pooled features of clips of those actions, if `reads_text`."""
        raise NotImplementedError

    @property
    def reads_text(self) -> bool:
        return self.HAS_TEXT and self.weights.tokenizer_path.is_file()

    def load(self, frames: int) -> Network:
        """`build`, with a message for bad files."""
        try:
            with reporting_out_of_memory("Close other programs, or choose a smaller model."):
                return self.build(frames)
        except (SafetensorError, RuntimeError, KeyError, TypeError) as error:
            raise CpdeError(
                f"The weights in {self.weights.folder} are damaged or do not fit its config.json: {str(error)[:200]}"
            ) from error
