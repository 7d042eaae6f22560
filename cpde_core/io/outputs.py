"""The one rule for a file that a user names as an output: it replaces only what cpde itself made.

Pages and plots carry `SIGNATURE`. Files that people go on to edit, such as annotations and subtitles, do not, as it
would outlast their edits. The hash of each file written is noted instead, so one that has changed since is safe.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.io.cache import cache_folder
from cpde_core.io.files import hash_file, replacing

SIGNATURE = "Made by cpde"

# A signature lies so near to one end of its file.
_SEARCHED_BYTES = 2**16


def check_output(path: Path | None, *suffixes: str, signature: str = SIGNATURE) -> None:
    """Refuse a path with none of the `suffixes`, or whose file has no `signature` and is not as cpde wrote it."""
    if path is None:
        return
    if suffixes and path.suffix.lower() not in suffixes:
        raise CpdeError(f"{path} should end in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise CpdeError(f"{path} is a folder. Name a file.")
    if path.exists() and not (path.is_file() and (_is_empty_or_signed(path, signature) or _note_of(path).exists())):
        raise CpdeError(f"{path} exists and may be your own work, so it is left as it is. Choose another name.")


def write_output(path: Path, content: str | bytes | Iterable[str], *suffixes: str) -> None:
    """Write bytes, or text as UTF-8, whole or in pieces."""
    with replacing_output(path, *suffixes) as partial, partial.open("wb") as file:
        for piece in [content] if isinstance(content, str | bytes) else content:
            file.write(piece if isinstance(piece, bytes) else piece.encode(errors="replace"))


@contextmanager
def replacing_output(path: Path, *suffixes: str) -> Iterator[Path]:
    """`replacing`, with `check_output` before the block and, as the block may take long, after it."""
    check_output(path, *suffixes)
    with replacing(path) as partial:
        yield partial
        check_output(path)
        note = _note_of(partial)
        # Without its note the file is merely not replaced next time.
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()


def _note_of(path: Path) -> Path:
    return cache_folder() / "written" / hash_file(path)


def _is_empty_or_signed(path: Path, signature: str) -> bool:
    with path.open("rb") as file:
        start = file.read(_SEARCHED_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _SEARCHED_BYTES))
        return not start or signature.encode() in start + file.read()
