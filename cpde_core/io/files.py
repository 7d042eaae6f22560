"""Writing that never leaves half a file, and one writer at a time."""

import hashlib
import itertools
import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cpde_core.errors import CpdeError


@contextmanager
def replacing(path: Path, like: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block has written it whole.

    It has the permissions of the file that it replaces, or of `like`, and a link stays a link.
    """
    if path.is_dir():
        raise CpdeError(f"{path} is a folder. Name a file.")
    target, like = Path(os.path.realpath(path)), like or path
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{threading.get_native_id()}.partial")
    try:
        # A private file's contents must not be readable while they are being written either.
        partial.touch(0o600 if like.exists() else 0o666)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if like.exists():
            shutil.copymode(like, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(f"Cannot write {path}: {error.strerror or error}. Earlier files are intact.") from error
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write text (as UTF-8) or bytes, all or nothing."""
    with replacing(path) as partial:
        partial.write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))


def keep_copy(path: Path, name_for: Callable[[int], str]) -> Path:
    """Copy a file that is about to be replaced to the first free name beside it, counting from 1."""
    candidates = (path.with_name(name_for(number)) for number in itertools.count(1))
    copy = next(candidate for candidate in candidates if not candidate.exists())
    with replacing(copy, like=path) as partial:
        shutil.copyfile(path, partial)
    return copy


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuse a second writer of a file or folder. The lock goes with the process, however it ends."""
    folder, prefix = (path, ".") if path.is_dir() else (path.parent, f".{path.name}.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f"{prefix}lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise CpdeError(f"Another command is writing {path}. Wait for it, or choose another path.") from None
    try:
        for leftover in folder.glob(".*.partial"):
            if leftover.name.startswith(prefix):
                leftover.unlink()
        yield
    finally:
        lock.release()


def holds_files(folder: Path) -> bool:
    """Whether a path is taken by anything but an empty folder. Hidden files do not count."""
    return folder.is_file() or any(not entry.name.startswith(".") for entry in folder.glob("*"))


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_values(*values: object) -> str:
    """A stable key for anything that JSON can spell."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:32]


def stamp(path: Path) -> tuple[int, int, int]:
    """What changes when a file does. The status time also catches copies that keep the modification time."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
