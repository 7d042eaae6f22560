"""Where results that can be made again are kept. Each entry's name holds a hash of all that shaped it."""

import json
import logging
import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from cpde_core.errors import CpdeError
from cpde_core.io.blobs import BlobFile
from cpde_core.io.files import hash_file, hash_values, stamp

logger = logging.getLogger(__name__)

T = TypeVar("T")

_ENTRY = re.compile(r"\.?[\w.-]+-[0-9a-f]{32}\.[\w.-]+")


def cache_folder() -> Path:
    return Path(os.environ.get("CPDE_CACHE") or user_cache_path("cpde"))


def cache_entry(title: str, suffix: str, *key: object) -> Path:
    """The path of the entry for `key`. The title only helps people who list the cache."""
    return cache_folder() / f"{re.sub(r'[^A-Za-z0-9_.]+', '-', title)[:80]}-{hash_values(*key)}{suffix}"


def cache_entries() -> list[Path]:
    """Only what `cache_entry` named, so that clearing spares other files in a shared folder."""
    return sorted(path for path in cache_folder().glob("*") if _ENTRY.fullmatch(path.name))


class Cache:
    """Bytes by key, in one entry. A cache that is read-only, full or damaged only makes the work slower."""

    def __init__(self, title: str, *key: object) -> None:
        self._blobs = BlobFile(cache_entry(title, ".sqlite", *key))

    def get(self, key: str) -> bytes | None:
        try:
            return self._blobs.get(key) if self._blobs.path.exists() else None
        except (OSError, CpdeError):
            return None

    def update(self, blobs: Mapping[str, bytes]) -> None:
        try:
            self._blobs.update(blobs)
        except (OSError, CpdeError):
            warn_of_unusable_cache(self._blobs.path.parent)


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
