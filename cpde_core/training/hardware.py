"""Which device to use, and what it is fast at."""

import logging
import re
from functools import cache

import torch

from cpde_core.errors import CpdeError

logger = logging.getLogger(__name__)


def choose_device(name: str = "auto", count: int = 1, *, mps: bool = False) -> torch.device:
    """`auto` takes the GPU when there is one that PyTorch can use. The first `count` GPUs must serve.

    Args:
        mps: Whether Apple's GPU may serve too. Training keeps off it.
    """
    names = ["auto", "cpu", "cuda", "mps"] if mps else ["auto", "cpu", "cuda"]
    if name not in names:
        raise CpdeError(f"Unknown device {name!r}. Use {', '.join(names[:-1])} or {names[-1]}.")
    if mps and name in ("auto", "mps") and torch.backends.mps.is_available():
        return torch.device("mps")
    if name == "mps":
        raise CpdeError("PyTorch finds no Apple GPU here. Use the device auto or cpu.")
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
    if device.type == "mps":
        return False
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
