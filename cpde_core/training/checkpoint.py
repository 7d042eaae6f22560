"""All that a broken run needs to go on. Lightning's own checkpoints are pickles, which can run code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from torch import Tensor

from cpde_core.io.formats import Header
from cpde_core.io.tensor_files import load_tensors, save_tensors, under, within

# The union keeps whole numbers, such as the epoch, whole on their way through the file.
Numbers = dict[str, int | float]
History = list[Numbers]


def _from_version_1(fields: dict[str, Any], tensors: dict[str, Any]) -> None:
    """Version 1 knew only SGD's momentum."""
    fields["loss_scaler"] = {}
    for name in under("momentum.", tensors):
        tensors[f"optimizer.{name}.momentum_buffer"] = tensors.pop(f"momentum.{name}")


class _ResumeHeader(Header):
    FORMAT = "cpde resume file"
    VERSION = 2
    MIGRATIONS: ClassVar = {1: _from_version_1}

    history: History
    loss_scaler: Numbers


@dataclass(frozen=True)
class Checkpoint:
    history: History
    step_losses: Tensor
    weights: dict[str, Tensor]
    optimizer: dict[str, Tensor]
    loss_scaler: Numbers  # empty unless training is in float16

    @classmethod
    def load(cls, path: Path) -> Self:
        header, tensors = load_tensors(path, _ResumeHeader)
        weights, optimizer = under("weights.", tensors), under("optimizer.", tensors)
        return cls(header.history, tensors["step_losses"], weights, optimizer, header.loss_scaler)

    def save(self, path: Path) -> None:
        tensors = within("weights.", self.weights) | within("optimizer.", self.optimizer)
        tensors["step_losses"] = self.step_losses
        save_tensors(path, _ResumeHeader(history=self.history, loss_scaler=self.loss_scaler), tensors)
