"""Safetensors files with a JSON header and a checksum. Loading one never runs code."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from cpde_core.errors import CpdeError
from cpde_core.io.files import write_file
from cpde_core.io.formats import Header

H = TypeVar("H", bound=Header)


def save_tensors(path: Path, header: Header, tensors: Mapping[str, Tensor]) -> None:
    packed = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    text = header.dumps()
    write_file(path, save(packed, {"header": text, "sha256": _checksum(text, packed)}))


def load_tensors(path: Path, kind: type[H]) -> tuple[H, dict[str, Tensor]]:
    if not path.is_file():
        raise CpdeError(f"There is no {kind.FORMAT} at {path}.")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if "header" not in metadata:
                raise CpdeError(f"{path} is not a {kind.FORMAT}.")
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise CpdeError(f"{path} is damaged, or is not a {kind.FORMAT} ({error}).") from error
    if metadata.get("sha256") != _checksum(metadata["header"], tensors):
        raise CpdeError(f"{path} is damaged: its contents do not match its checksum.")
    return kind.loads(metadata["header"], path, tensors), tensors


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}


def within(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The inverse of `under`."""
    return {prefix + name: value for name, value in tensors.items()}


def load_weights(module: nn.Module, tensors: Mapping[str, Tensor], source: object) -> None:
    try:
        module.load_state_dict(tensors)
    except RuntimeError as error:
        raise CpdeError(f"The weights in {source} do not fit its model: {str(error)[:300]}") from error


def _checksum(header: str, tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
