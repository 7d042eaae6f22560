"""What the video and image pipelines share: losses, episodes, training, files and explanations."""

from typing import TYPE_CHECKING

from cpde_core.errors import CpdeError
from cpde_core.lazy import lazy_attributes

if TYPE_CHECKING:
    from cpde_core.evaluation import EpisodeResult, evaluate_episodes
    from cpde_core.losses.er import er_loss
    from cpde_core.losses.sparseness import sparseness_loss
    from cpde_core.primitive_head import PrimitiveHead

__all__ = ["CpdeError", "EpisodeResult", "PrimitiveHead", "er_loss", "evaluate_episodes", "sparseness_loss"]

__getattr__ = lazy_attributes(
    EpisodeResult="cpde_core.evaluation",
    PrimitiveHead="cpde_core.primitive_head",
    er_loss="cpde_core.losses.er",
    evaluate_episodes="cpde_core.evaluation",
    sparseness_loss="cpde_core.losses.sparseness",
)
