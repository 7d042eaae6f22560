"""Bytes by key in one SQLite file. A write survives a kill or a full disk whole, or not at all."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from cpde_core.errors import CpdeError


class BlobFile:
    """Safe to hand to a worker process, which opens a connection of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connections: dict[int, sqlite3.Connection] = {}

    def __reduce__(self) -> tuple[type["BlobFile"], tuple[Path]]:
        return BlobFile, (self.path,)

    def get(self, key: str) -> bytes | None:
        with self._transaction() as database:
            row = database.execute("SELECT value FROM blobs WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def update(self, blobs: Mapping[str, bytes]) -> None:
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO blobs VALUES (?, ?)", blobs.items())

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            if os.getpid() not in self._connections:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                connection = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
                connection.execute("CREATE TABLE IF NOT EXISTS blobs (key TEXT PRIMARY KEY, value BLOB)")
                self._connections[os.getpid()] = connection
            with self._connections[os.getpid()] as connection:
                yield connection
        except sqlite3.OperationalError as error:
            raise OSError(f"Cannot use {self.path}: {error}. Is the disk full or read-only?") from error
        except sqlite3.DatabaseError as error:
            raise CpdeError(f"{self.path} is damaged ({error}). Delete it and make it again.") from error
