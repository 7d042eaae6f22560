"""Where results that can be made again are kept. Each entry's name holds a hash of all that shaped it."""

import os
import re
from pathlib import Path

from platformdirs import user_cache_path

from cpde_core.io.files import hash_values

_ENTRY = re.compile(r"\.?[\w.-]+-[0-9a-f]{32}\.[\w.-]+")


def cache_folder() -> Path:
    return Path(os.environ.get("CPDE_CACHE") or user_cache_path("cpde"))


def cache_entry(title: str, suffix: str, *key: object) -> Path:
    """The path of the entry for `key`. The title only helps people who list the cache."""
    return cache_folder() / f"{re.sub(r'[^A-Za-z0-9_.]+', '-', title)[:80]}-{hash_values(*key)}{suffix}"


def cache_entries() -> list[Path]:
    """Only what `cache_entry` named, so that clearing spares other files in a shared folder."""
    return sorted(path for path in cache_folder().glob("*") if _ENTRY.fullmatch(path.name))
