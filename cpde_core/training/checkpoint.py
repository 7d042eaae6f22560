"""All that a broken run needs to go on. Lightning's own checkpoints are pickles, which can run code."""

from dataclasses import dataclass
from pathlib import Path

from torch import Tensor, nn
from torch.optim import Optimizer

from cpde_core.io.formats import Header
from cpde_core.io.tensor_files import load_tensors, load_weights, save_tensors, under

# The union keeps the epoch a whole number on its way through the file.
History = list[dict[str, int | float]]


class _ResumeHeader(Header):
    FORMAT = "cpde resume file"
    VERSION = 1

    history: History


@dataclass(frozen=True)
class Checkpoint:
    history: History
    tensors: dict[str, Tensor]

    @classmethod
    def of(cls, method: nn.Module, optimizer: Optimizer, history: History, step_losses: Tensor) -> "Checkpoint":
        tensors = {f"weights.{name}": value for name, value in method.state_dict().items()}
        for name, parameter in method.named_parameters():
            if (momentum := optimizer.state.get(parameter, {}).get("momentum_buffer")) is not None:
                tensors[f"momentum.{name}"] = momentum
        return cls(history, tensors | {"step_losses": step_losses})

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        header, tensors = load_tensors(path, _ResumeHeader)
        return cls(header.history, tensors)

    def save(self, path: Path) -> None:
        save_tensors(path, _ResumeHeader(history=self.history), self.tensors)

    def restore(self, method: nn.Module, optimizer: Optimizer) -> None:
        load_weights(method, under("weights.", self.tensors), "the resume file")
        for name, momentum in under("momentum.", self.tensors).items():
            parameter = method.get_parameter(name)
            # A clone has the parameter's memory layout, which the fused optimiser relies on.
            optimizer.state[parameter]["momentum_buffer"] = parameter.detach().clone().copy_(momentum)
