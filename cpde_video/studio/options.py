"""What the command lets the user choose."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cpde_video.recognition.defaults import DEFAULT_MODEL

if TYPE_CHECKING:
    from cpde_video.features.encoder import Precision


USUAL_PORT = 8642


@dataclass(frozen=True)
class ModelOptions:
    """As for `ActionRecognizer.from_examples`."""

    model: str = DEFAULT_MODEL
    device: str = "auto"
    precision: "Precision" = "auto"
