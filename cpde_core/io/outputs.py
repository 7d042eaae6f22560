"""The one rule for a file that a user names as an output: it replaces only what cpde itself made.

Pages, plots and subtitles carry `SIGNATURE`. Files that people go on to edit, such as annotations, do not.
"""

import os
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.io.files import write_file

SIGNATURE = "Made by cpde"

# A signature lies so near to one end of its file.
_SEARCHED_BYTES = 2**16


def check_output(path: Path | None, *suffixes: str, signature: str = SIGNATURE) -> None:
    """Refuse a path with none of the `suffixes`, or that holds anything without the `signature`."""
    if path is None:
        return
    if suffixes and path.suffix.lower() not in suffixes:
        raise CpdeError(f"{path} should end in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise CpdeError(f"{path} is a folder. Name a file.")
    if path.exists() and not (path.is_file() and _is_replaceable(path, signature)):
        raise CpdeError(f"{path} exists and may be your own work, so it is left as it is. Choose another name.")


def write_output(path: Path, content: str | bytes, *suffixes: str) -> None:
    """`write_file`, after `check_output`."""
    check_output(path, *suffixes)
    write_file(path, content)


def _is_replaceable(path: Path, signature: str) -> bool:
    with path.open("rb") as file:
        start = file.read(_SEARCHED_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _SEARCHED_BYTES))
        return not start or signature.encode() in start + file.read()
