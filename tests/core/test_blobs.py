import os
import pickle
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cpde_core import CpdeError
from cpde_core.io import blobs
from cpde_core.io.blobs import BlobFile


def test_threads_share_a_file(tmp_path):
    file = BlobFile(tmp_path / "blobs")

    def write_and_read(number):
        file.update({f"{number}:{part}": bytes([number]) for part in range(50)})
        return file.get(f"{number}:49")

    with ThreadPoolExecutor(8) as executor:
        assert list(executor.map(write_and_read, range(40))) == [bytes([number]) for number in range(40)]


def test_reading_needs_no_lock_and_writes_nothing(tmp_path, monkeypatch):
    """A lock that is never released is what SQLite sees on a file system without locks."""
    monkeypatch.setattr(blobs, "_FIRST_READ_PATIENCE_SECONDS", 0)
    path = tmp_path / "what? 100%#" / "blobs"
    BlobFile(path).update({"a": b"1"})
    before = path.read_bytes()
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert pickle.loads(pickle.dumps(BlobFile(path, read_only=True))).get("a") == b"1"
    assert BlobFile(path, read_only=True).get("b") is None
    with pytest.raises(CpdeError, match="missing"):
        BlobFile(path.with_name("absent"), read_only=True).get("a")
    assert os.listdir(path.parent) == ["blobs"] and path.read_bytes() == before  # noqa: PTH208
