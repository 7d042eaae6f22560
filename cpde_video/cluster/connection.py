"""Reaching a Dask scheduler. Dask is an optional extra, and so is imported late."""

from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cpde_core.errors import CpdeError

if TYPE_CHECKING:
    from distributed import Client

MAX_CONNECTING_SECONDS = 10


def connect(scheduler: str | PathLike[str]) -> "Client":
    """To an address, or to the one in the file that `dask scheduler --scheduler-file` wrote."""
    if not find_spec("distributed"):
        raise CpdeError('A scheduler needs Dask. In cpde\'s folder, run: pip install ".[cluster]"')
    from distributed import Client

    advice = "Start one with `dask scheduler`, and give the address that it prints, such as tcp://node1:8786."
    is_file = Path(scheduler).is_file()
    # Given no address, Dask would start a cluster of its own.
    if not (is_file or ":" in str(scheduler)):
        raise CpdeError(f"{str(scheduler)!r} is neither a scheduler's address nor its file. {advice}")
    place = {"scheduler_file" if is_file else "address": str(scheduler)}
    try:
        return Client(**place, timeout=MAX_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CpdeError(f"No Dask scheduler answers at {scheduler}. {advice}") from error
