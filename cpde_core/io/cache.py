"""Where results that can be made again are kept. Each entry's name holds a hash of all that shaped it."""

import json
import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from platformdirs import user_cache_path

from cpde_core.errors import CpdeError
from cpde_core.io.blobs import BlobFile
from cpde_core.io.files import hash_file, hash_values, stamp

logger = logging.getLogger(__name__)

T = TypeVar("T")

_ENTRY = re.compile(r"\.?[\w.-]+-[0-9a-f]{32}\.[\w.-]+")
_DEFAULT_GIGABYTES = 20
# SQLite needs this file beside a database to undo what a killed writer left half done.
_JOURNAL = "-journal"


def cache_folder() -> Path:
    return Path(os.environ.get("CPDE_CACHE") or user_cache_path("cpde"))


def cache_entry(title: str, suffix: str, *key: object) -> Path:
    """The path of the entry for `key`. The title only helps people who list the cache."""
    return cache_folder() / f"{re.sub(r'[^A-Za-z0-9_.]+', '-', title)[:80]}-{hash_values(*key)}{suffix}"


def cache_entries() -> list[Path]:
    """Only what `cache_entry` named, so that clearing spares other files in a shared folder."""
    return sorted(path for path in cache_folder().glob("*") if _ENTRY.fullmatch(path.name))


def cache_limit() -> int:
    """In bytes."""
    setting = os.environ.get("CPDE_CACHE_GB") or _DEFAULT_GIGABYTES
    with suppress(ValueError, OverflowError):
        if float(setting) >= 0:
            return round(float(setting) * 1e9)
    raise CpdeError(f"CPDE_CACHE_GB is the cache's size limit in gigabytes, such as 50, not {setting!r}.")


def trim_cache() -> None:
    """Remove the entries that were used longest ago until the rest fit the limit. Those in use here are spared."""
    statuses = {}
    for path in cache_entries():
        with suppress(OSError):
            statuses[path] = path.stat()
    excess = sum(status.st_size for status in statuses.values()) - cache_limit()
    in_use = {entry.path for reference in _IN_USE.valuerefs() if (entry := reference())}
    for path in sorted(statuses, key=lambda path: max(statuses[path].st_atime_ns, statuses[path].st_mtime_ns)):
        if excess > 0 and path not in in_use and not path.name.endswith(_JOURNAL):
            _remove(path)
            excess -= statuses[path].st_size


class Cache:
    """Bytes by key, in one entry. A cache that is read-only, full or damaged only makes the work slower.

    It holds no file open, so there may be one for each of thousands of videos.
    """

    def __init__(self, title: str, *key: object) -> None:
        self.path = cache_entry(title, ".sqlite", *key)
        _IN_USE[id(self)] = self
        with suppress(OSError):
            os.utime(self.path)

    def get(self, key: str) -> bytes | None:
        return self.get_all([key])[0]

    def get_all(self, keys: Sequence[str]) -> list[bytes | None]:
        with suppress(OSError, CpdeError):
            if self.path.exists():
                return list(map(BlobFile(self.path).get, keys))
        return [None] * len(keys)

    def update(self, blobs: Mapping[str, bytes]) -> bool:
        """Whether they were stored: all of them, or none."""
        try:
            BlobFile(self.path).update(blobs)
        except (OSError, CpdeError):
            warn_of_unusable_cache(self.path.parent)
            return False
        return True

    def remove(self) -> None:
        _remove(self.path)


_IN_USE: WeakValueDictionary[int, Cache] = WeakValueDictionary()


def _remove(path: Path) -> None:
    for file in (path, path.with_name(path.name + _JOURNAL)):
        with suppress(OSError):
            file.unlink()


@cache
def warn_of_unusable_cache(folder: Path) -> None:
    logger.warning(
        "The cache in %s is read-only, full or damaged, so work will be repeated. "
        "Run `cpde cache clear`, or name another folder in CPDE_CACHE.",
        folder,
    )


def remembered(compute: Callable[[], T], *key: object) -> T:
    """A small fact that JSON can spell and that takes long to find out."""
    facts, name = Cache("facts"), hash_values(*key)
    if (stored := facts.get(name)) is not None:
        return json.loads(stored)
    fact = compute()
    facts.update({name: json.dumps(fact).encode()})
    return fact


def remembered_hash(path: Path) -> str:
    """`hash_file`, once for each state of the file."""
    return remembered(lambda: hash_file(path), "sha256", path.resolve(), stamp(path))
