"""An explanation, and its page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from torch import Tensor

from cpde_core.reports.pages import overlay, render_page, write_page
from cpde_video.recognition.classifier import Prediction
from cpde_video.recognition.playback import Playback

_TEMPLATE = Path(__file__).with_name("templates") / "explanation.html"


@dataclass(frozen=True)
class Match:
    """The nearest example of a class."""

    label: str
    name: str
    playback: Playback  # without pictures if the recogniser keeps no thumbnails


@dataclass(frozen=True)
class Primitive:
    name: str
    contribution: float
    influence: float
    on_clip: np.ndarray
    on_example: np.ndarray | None
    learned_from: list[str] | None  # known classes, for a trained model


@dataclass(frozen=True)
class Explanation:
    prediction: Prediction
    veto: Literal["blank", "frozen"] | None  # why the clip gets no label, however well it scores
    winner: str
    score: float  # what decided; the primitives' contributions and the remainders add up to it
    view_contributions: dict[str, float]  # the channels' contributions, summed for each view
    primitives: list[Primitive]
    remainders: dict[str, float]
    playback: Playback
    frames: list[np.ndarray]
    heat: Tensor  # [T, h, w]
    frame_shares: list[float]  # add up to 1, or to −1 where the evidence is against even the best class
    matches: list[Match]

    @property
    def heated_frames(self) -> list[np.ndarray]:
        hottest = float(self.heat.max())
        return [overlay(frame, heat, hottest) for frame, heat in zip(self.frames, self.heat, strict=True)]

    def html(self, name: str = "A clip") -> str:
        return render_page(_TEMPLATE, why=self, name=name)

    def save(self, path: str | Path, name: str = "A clip") -> None:
        """Write one page that opens offline. It replaces no file but an earlier page of cpde's."""
        write_page(Path(path), _TEMPLATE, why=self, name=name)
