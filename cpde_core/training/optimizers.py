"""The optimisers, and their state as named tensors."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from cpde_core.training.settings import TrainSettings


def build_optimizer(model: nn.Module, settings: TrainSettings) -> Optimizer:
    trained = [(name, parameter) for name, parameter in model.named_parameters() if parameter.requires_grad]
    rate, decay = settings.learning_rate, settings.weight_decay
    if settings.optimizer == "adamw":
        return AdamW(trained, rate, (settings.momentum, 0.999), weight_decay=decay, fused=True)
    optimizer = SGD(trained, rate, settings.momentum, weight_decay=decay, nesterov=True, fused=True)
    # Fused SGD leaves its momentum uninitialised if float16's scaler skips the first step. Zeros give the same steps.
    for _, parameter in trained:
        optimizer.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    return optimizer


def optimizer_tensors(optimizer: Optimizer) -> dict[str, Tensor]:
    """Its `state_dict`, flat: the names are `PARAMETER.KEY`."""
    state_dict = optimizer.state_dict()
    [group] = state_dict["param_groups"]
    return {
        f"{group['param_names'][number]}.{key}": value
        for number, state in state_dict["state"].items()
        for key, value in state.items()
    }


def load_optimizer_tensors(optimizer: Optimizer, tensors: Mapping[str, Tensor]) -> None:
    state_dict = optimizer.state_dict()
    [group] = optimizer.param_groups
    numbers = {name: number for number, name in enumerate(group["param_names"])}
    for full_name, value in tensors.items():
        name, _, key = full_name.rpartition(".")
        parameter = group["params"][numbers[name]]
        # Fused optimisers rely on the parameter's memory layout, which a file does not keep.
        laid_out = torch.empty_like(parameter).copy_(value) if value.ndim else value
        state_dict["state"].setdefault(numbers[name], {})[key] = laid_out
    optimizer.load_state_dict(state_dict)
