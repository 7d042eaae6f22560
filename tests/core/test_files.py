import errno
import os
import pickle

import pytest
import torch
from safetensors.torch import save_file

from cpde_core import CpdeError
from cpde_core.io.blobs import BlobFile
from cpde_core.io.files import keep_copy, sole_writer, write_file
from cpde_core.io.formats import Header
from cpde_core.io.outputs import write_output
from cpde_core.io.tensor_files import load_tensors, save_tensors
from cpde_core.reports.plots import new_figure, save_figure
from cpde_core.reports.tables import csv_rows, text_table


class Note(Header):
    FORMAT = "test note"
    VERSION = 1


class NewerNote(Note):
    VERSION = 2


class NewestNote(Note):
    VERSION = 3
    MIGRATIONS = {  # noqa: RUF012
        1: lambda fields, tensors: fields.update(count=len(tensors["x"])),
        2: lambda fields, tensors: tensors.update(x=tensors["x"] / fields["count"]),
    }

    count: int


def test_an_old_file_goes_through_every_later_migration(tmp_path):
    save_tensors(tmp_path / "old", Note(), {"x": torch.tensor([2.0, 6.0])})
    header, tensors = load_tensors(tmp_path / "old", NewestNote)
    assert (header.count, tensors["x"].tolist()) == (2, [1, 3])
    save_tensors(tmp_path / "incomplete", Note(), {"y": torch.zeros(1)})
    with pytest.raises(CpdeError, match="not a whole version 1"):
        load_tensors(tmp_path / "incomplete", NewestNote)


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_file(tmp_path / "a", "earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space left"):
        write_file(tmp_path / "a", "later")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "earlier")]


@pytest.mark.parametrize("suffix", [".png", ".pdf", ".svg"])
def test_an_output_replaces_only_what_cpde_made(tmp_path, suffix):
    ours, theirs = tmp_path / f"ours{suffix}", tmp_path / f"theirs{suffix}"
    save_figure(new_figure(1, 1), ours)
    new_figure(1, 1).savefig(theirs)
    before = theirs.read_bytes()
    write_output(ours, "new")
    with pytest.raises(CpdeError, match="left as it is"):
        write_output(theirs, "new")
    assert (ours.read_text(), theirs.read_bytes()) == ("new", before)


@pytest.mark.skipif(os.name == "nt", reason="concerns POSIX modes and links")
def test_a_private_file_and_its_backup_stay_private_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_file(tmp_path / "link", "new")
    backup = keep_copy(tmp_path / "real", lambda number: f"copy{number}")
    assert (tmp_path / "link").is_symlink() and backup.read_text() == "new"
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_a_full_database_keeps_what_it_had(tmp_path):
    blobs = BlobFile(tmp_path / "blobs")
    blobs.update({"a": b"1"})
    blobs._connections[os.getpid()].execute("PRAGMA max_page_count = 5")
    with pytest.raises(OSError, match="disk full"):
        blobs.update({"b": b"2", "c": bytes(100_000)})
    assert (blobs.get("a"), blobs.get("b")) == (b"1", None)


def test_a_second_writer_is_refused(tmp_path):
    with sole_writer(tmp_path), pytest.raises(CpdeError, match="Another command"), sole_writer(tmp_path):
        pass


def test_damaged_foreign_and_newer_files_are_refused(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    tensors = {"x": torch.arange(100.0), "count": torch.tensor(3)}
    save_tensors(tmp_path / "good", Note(), tensors)
    assert torch.equal(load_tensors(tmp_path / "good", Note)[1]["x"], tensors["x"])
    good = (tmp_path / "good").read_bytes()
    (tmp_path / "cut").write_bytes(good[:-10])
    (tmp_path / "flipped").write_bytes(good[:-10] + b"\x55" + good[-9:])
    (tmp_path / "pickle").write_bytes(pickle.dumps(Trap()))
    save_file(tensors, tmp_path / "foreign")
    save_tensors(tmp_path / "newer", NewerNote(), tensors)
    messages = {"cut": "damaged", "flipped": "checksum", "pickle": "not a", "foreign": "not a", "newer": "upgrade"}
    for name, message in messages.items():
        with pytest.raises(CpdeError, match=message):
            load_tensors(tmp_path / name, Note)
    assert not (tmp_path / "unpickled").exists()


def test_users_text_stays_text():
    assert csv_rows([["=1+1", "-x", -2, 'a,"b']]) == '\'=1+1,\'-x,-2,"a,""b"\n'
    assert "\x1b" not in text_table(["name"], [["\x1b[31mred"]])
    assert "007" in text_table(["name"], [["007"]])
