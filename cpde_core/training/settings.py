"""Settings of the training loop. `configs/train/`, `configs/hardware/` and `configs/logger/` explain them."""

import math
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from cpde_core.fewshot.classifiers import ClassifierName
from cpde_core.settings import Settings


class EpisodeSizes(Settings):
    way: int = Field(ge=2)
    shot: PositiveInt
    queries: PositiveInt


class Validation(EpisodeSizes):
    episodes: PositiveInt
    classifier: ClassifierName
    every: PositiveInt
    start_competes: bool


class Episodic(EpisodeSizes):
    per_step: PositiveInt
    logit_scale: PositiveFloat
    method_weight: NonNegativeFloat


class TrainSettings(Settings):
    """What shapes the result."""

    epochs: PositiveInt
    batch_size: int = Field(ge=2)
    optimizer: Literal["sgd", "adamw"]
    learning_rate: PositiveFloat
    momentum: float = Field(gt=0, lt=1)
    weight_decay: NonNegativeFloat
    schedule: Literal["steps", "cosine"]
    milestones: list[NonNegativeInt]
    precision: Literal["gpu_mixed", "mixed", "float32"]
    episodic: Episodic | None
    validation: Validation

    def learning_rate_at(self, epoch: int) -> float:
        """Epochs count from 0, so a milestone of 2 lowers the rate after two whole epochs."""
        if self.schedule == "cosine":
            return self.learning_rate * (1 + math.cos(math.pi * epoch / self.epochs)) / 2
        return self.learning_rate * 0.1 ** sum(epoch >= milestone for milestone in self.milestones)


class Hardware(Settings):
    """Where the work runs. A run may resume on other hardware."""

    device: Literal["auto", "cpu", "cuda"]
    devices: PositiveInt
    nodes: PositiveInt
    workers: NonNegativeInt | None
    compile: bool

    @property
    def processes(self) -> int:
        return self.devices * self.nodes


class TrainingConfig(Settings):
    """What every training command is given. A pipeline adds its data and its model."""

    out: Path
    seed: NonNegativeInt
    train: TrainSettings
    hardware: Hardware
    logger: dict[str, Any] = Field(default_factory=dict)
