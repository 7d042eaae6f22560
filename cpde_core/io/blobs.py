"""Bytes by key in one SQLite file. A write survives a kill or a full disk whole, or not at all."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from cpde_core.errors import CpdeError

_PATIENCE_SECONDS = 60
# To SQLite, a file system without locks looks like a writer that never ends.
_FIRST_READ_PATIENCE_SECONDS = 2


class BlobFile:
    """Threads may share it, and a worker process that is handed it opens a connection of its own.

    With `read_only`, the file may lie on a file system that has no locks, as on some clusters.
    """

    def __init__(self, path: Path, read_only: bool = False) -> None:
        self.path = path
        self._read_only = read_only
        # By process, as neither may be used across a fork.
        self._connections: dict[int, sqlite3.Connection] = {}
        self._locks: dict[int, threading.Lock] = {}

    def __reduce__(self) -> tuple[type["BlobFile"], tuple[Path, bool]]:
        return BlobFile, (self.path, self._read_only)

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
            with self._locks.setdefault(os.getpid(), threading.Lock()):
                if os.getpid() not in self._connections:
                    self._connections[os.getpid()] = self._open_to_read() if self._read_only else self._open_to_write()
                with self._connections[os.getpid()] as connection:
                    yield connection
        except sqlite3.OperationalError as error:
            raise OSError(f"Cannot use {self.path}: {error}. Is the disk full or read-only?") from error
        except sqlite3.DatabaseError as error:
            raise CpdeError(f"{self.path} is damaged ({error}). Delete it and make it again.") from error

    def _open_to_write(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.path, timeout=_PATIENCE_SECONDS, check_same_thread=False)
        connection.execute("CREATE TABLE IF NOT EXISTS blobs (key TEXT PRIMARY KEY, value BLOB)")
        return connection

    def _open_to_read(self) -> sqlite3.Connection:
        if not self.path.is_file():
            raise CpdeError(f"{self.path} is missing. Make it again.")
        address = self.path.absolute().as_uri()
        # Where it may write, SQLite first undoes what a killed writer left half done.
        connection = sqlite3.connect(
            f"{address}?mode=rw", timeout=_FIRST_READ_PATIENCE_SECONDS, check_same_thread=False, uri=True
        )
        try:
            connection.execute("SELECT 1 FROM blobs LIMIT 1").fetchall()
        except sqlite3.OperationalError:
            connection.close()
            return sqlite3.connect(f"{address}?immutable=1", check_same_thread=False, uri=True)
        connection.execute(f"PRAGMA busy_timeout = {1000 * _PATIENCE_SECONDS}")
        return connection
