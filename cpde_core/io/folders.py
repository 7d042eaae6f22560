"""Folders as people keep them: with hidden files, links, and names in either Unicode form."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted

from cpde_core.errors import CpdeError
from cpde_core.io.splits import SPLITS

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}


def normalize_unicode(name: str) -> str:
    """One spelling for accents, which macOS stores apart from their letters. Bytes that are not text are spelt out."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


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


def class_names_on_path(folder: Path, root: Path, divisions: re.Pattern[str]) -> list[str]:
    """The names from `root` down to `folder` that could be a class's, without those that only divide a data set."""
    parts = folder.relative_to(root).parts
    names = [normalize_unicode(part) for part in parts if not divisions.fullmatch(part)]
    # CIFAR has a class named `train`. It is told by the other classes beside it.
    if not names and parts and parts[-1] in SPLITS:
        neighbours = filter(Path.is_dir, visible_entries(folder.parent))
        return [parts[-1]] * any(not divisions.fullmatch(neighbour.name) for neighbour in neighbours)
    return names


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _SYSTEM_FOLDERS
