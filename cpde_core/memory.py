"""Running out of memory, reported with its remedy. This imports no torch, so that every command can use it."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from cpde_core.errors import CpdeError

# PyTorch raises a RuntimeError in all these cases, and only its CUDA allocator has a class of its own.
_GPU_IS_FULL = re.compile(r"CUDA (error: )?out of memory|CU(BLAS|DNN)_STATUS_\w*ALLOC\w*_FAILED")
_RAM_IS_FULL = re.compile(r"DefaultCPUAllocator: (can't allocate|not enough) memory|std::bad_alloc")
_SHARED_MEMORY_IS_FULL = re.compile(r"(unable to allocate|out of) shared memory")


@contextmanager
def reporting_out_of_memory(remedy: str) -> Iterator[None]:
    """Turn a failed allocation, on a GPU or not, into a `CpdeError` that ends with the sentence `remedy`."""
    try:
        yield
    except (MemoryError, OSError, RuntimeError) as error:
        if type(error).__name__ == "OutOfMemoryError" or _GPU_IS_FULL.search(str(error)):
            raise CpdeError(f"The GPU ran out of memory. {remedy}") from error
        if _SHARED_MEMORY_IS_FULL.search(str(error)):
            raise CpdeError("Shared memory ran out. Use fewer workers, or enlarge it (Docker: --shm-size).") from error
        is_refused = isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
        if is_refused or _RAM_IS_FULL.search(str(error)):
            raise CpdeError(f"The computer ran out of memory. {remedy}") from error
        raise
