"""Folders as people keep them: with hidden files, links, and names in either Unicode form."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted

from cpde_core.errors import CpdeError

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}


def composed(name: str) -> str:
    """One spelling for accents, which macOS stores apart from their letters."""
    return unicodedata.normalize("NFC", name)


def visible_entries(folder: Path) -> list[Path]:
    """In natural order, so that `2` comes before `10`."""
    return [folder / name for name in natsorted(filter(_is_visible, os.listdir(folder)))]  # noqa: PTH208


def walk(root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Like `os.walk`, sorted, without hidden entries, and through links unless they lead back up."""
    if not root.is_dir():
        raise CpdeError(f"{root} is not a folder.")
    for name, folders, files in os.walk(root, followlinks=True):
        folder = Path(name)
        if folder != root and folder.is_symlink() and any(map(folder.samefile, folder.absolute().parents)):
            folders.clear()
            continue
        folders[:] = sorted(filter(_is_visible, folders))
        yield folder, folders, sorted(filter(_is_visible, files))


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _SYSTEM_FOLDERS
