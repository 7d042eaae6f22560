import errno
import signal
import subprocess
from pathlib import Path

import httpx
import pytest

from cpde_core.errors import CpdeError
from cpde_core.io.files import hash_file
from cpde_video.annotations.read import read_annotations
from cpde_video.studio.place import PROJECT_NAME
from cpde_video.studio.session import Studio
from tests.helpers import CPDE, cpde
from tests.studio.client import FIRST, SECOND, mark


def contents(folder):
    return {path: hash_file(path) for path in folder.rglob("*") if path.is_file()}


def test_only_the_users_own_page_gets_in(client):
    address = httpx.URL(client.server.address)
    assert address.host == "127.0.0.1" and client.get(address).status_code == 200
    for path in ("/", "/api/state", "/index.html", address.path[:-2] + "/api/state", "/é/api/state"):
        assert client.get(address.join(path)).status_code == 403
    edit = {"edit": {"kind": "add action", "name": "jump"}}
    for headers in ({"Host": "site.example"}, {"Origin": "http://site.example"}, {"Origin": "null"}):
        assert client.post("edits", json=edit, headers=headers).status_code == 403
    assert not client.path.exists()
    assert client.post("edits", json=edit, headers={"Origin": f"http://{address.netloc.decode()}"}).status_code == 200
    assert [client.get(client.server.one_time_address).status_code for _ in range(2)] == [307, 403]


def test_no_file_outside_the_folder_is_served(start, own_footage, footage):
    (own_footage / "link.mp4").symlink_to(footage / FIRST)
    (own_footage / "linked").symlink_to(footage / "day 2")
    client = start(own_footage)
    videos = client.settled()["videos"]["list"]
    links = [video for video in videos if video["name"].startswith("link")]
    assert len(links) == 2 and all("outside the folder" in video["problem"] for video in links)
    for video in links:
        for part in ("file", "thumbnail", "pieces/0", "why?start=1&end=2"):
            assert client.get(f"videos/{video['id']}/{part}").status_code == 400
    for path in ("%2e%2e/app.py", "js/%2e%2e/%2e%2e/app.py", "api/downloads/%2e%2e"):
        assert client.get(client.server.address + path).status_code in (400, 404)
    assert client.get(f"videos/{client.id(FIRST)}/file").content == (own_footage / FIRST).read_bytes()


def test_a_read_only_folder_is_left_alone_and_its_marks_are_taken_up(serving, own_footage):
    with serving(own_footage) as client:
        client.add(FIRST, mark(3, 6))
        assert client.path == own_footage / PROJECT_NAME
    own_footage.chmod(0o555)
    before = contents(own_footage)
    with serving(own_footage) as client:
        client.add(SECOND, mark(5, 8))
    assert contents(own_footage) == before
    own_footage.chmod(0o755)
    assert Studio(own_footage).project.path == client.path
    assert [video.path.resolve() for video in read_annotations(client.path).videos] == [
        own_footage / FIRST,
        own_footage / SECOND,
    ]


def test_a_full_disk_loses_nothing(client, monkeypatch):
    client.add(FIRST, mark(3, 6))
    saved, write = client.path.read_bytes(), Path.write_bytes

    def write_some(path, content):
        write(path, content[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_some)
        for response in (client.edit("marks", video=client.id(FIRST), add=[mark(12, 15)]), client.post("history/undo")):
            assert response.status_code == 507 and "No space" in response.json()["error"]
    assert client.path.read_bytes() == saved and client.marks(FIRST) == [mark(3, 6)]
    assert client.post("history/undo").json()["note"] == "marks"


def test_a_second_studio_and_a_foreign_file_are_refused(client, footage, tmp_path, capsys):
    with pytest.raises(CpdeError, match="Another"), Studio(footage, client.path):
        pass
    (foreign := tmp_path / "other.json").write_text("[1]")
    assert cpde("studio", footage, "--project", foreign) == cpde("studio", footage / FIRST) == 1
    assert foreign.read_text() == "[1]" and not capsys.readouterr().out


def test_marking_goes_on_without_a_model(start, footage, tmp_path):
    client = start(footage, tmp_path / "work.json", model=tmp_path)
    problem = client.until(lambda state: state["videos"]["problem"])["videos"]["problem"]
    client.add(FIRST, mark(3, 6))
    assert client.get("accuracy").json() == {"error": problem}
    assert [row["status"] for row in client.table("events.csv")] == ["confirmed"]


def test_the_command_answers_before_torch_is_imported_and_survives_a_kill(own_footage, backbone):
    command = [CPDE[0], "-X", "importtime", *CPDE[1:], "studio", own_footage, "--no-browser", "--port", "0"]
    with subprocess.Popen([*command, "--model", backbone], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            for line in process.stdout:
                assert not line.endswith(b" torch\n")
                if line.startswith(b"http"):
                    break
            with httpx.Client(base_url=f"{line.decode().strip()}api", trust_env=False, timeout=60) as client:
                client.post("edits", json={"edit": {"kind": "add action", "name": "jump"}}).raise_for_status()
        finally:
            process.send_signal(signal.SIGKILL)
    with Studio(own_footage) as studio:
        assert studio.project.snapshot.work.actions == ("jump",)
