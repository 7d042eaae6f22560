"""Which device to use, and what it is fast at."""

import logging
import re
from functools import cache

import torch

from cpde_core.errors import CpdeError

logger = logging.getLogger(__name__)


def choose_device(name: str = "auto", count: int = 1) -> torch.device:
    """`auto` takes the GPU when there is one that PyTorch can use. The first `count` GPUs must serve."""
    if name not in ("auto", "cpu", "cuda"):
        raise CpdeError(f"Unknown device {name!r}. Use auto, cpu or cuda.")
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise CpdeError("PyTorch finds no CUDA GPU here. Use the device auto or cpu.")
    if count > torch.cuda.device_count():
        raise CpdeError(f"{count} GPUs were asked for, but PyTorch sees {torch.cuda.device_count()}.")
    if unusable := [index for index in range(count) if not _has_kernels(index)]:
        cause = f"This build of PyTorch has no kernels for the {torch.cuda.get_device_name(unusable[0])}."
        remedy = "Install one that has: see pytorch.org/get-started."
        if name == "cuda":
            raise CpdeError(f"{cause} {remedy}")
        _warn_once(f"{cause} Using the CPU. {remedy}")
        return torch.device("cpu")
    return torch.device("cuda")


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has bfloat16 instructions. Emulating them is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_avx512_bf16_supported()


def _has_kernels(index: int) -> bool:
    """A binary (`sm_80`) runs on later GPUs of its own generation, and PTX (`compute_80`) on every later GPU.

    Trying a kernel instead would take memory on this GPU in every process of a parallel run.
    """
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    gpu = torch.cuda.get_device_capability(index)
    # AMD's architectures have other names, and are taken on trust.
    return not builds or any(
        (int(major), int(minor)) <= gpu and (kind == "compute" or int(major) == gpu[0]) for kind, major, minor in builds
    )


@cache
def _warn_once(message: str) -> None:
    logger.warning(message)
