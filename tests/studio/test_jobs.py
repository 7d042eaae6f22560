import io
import os
import zipfile

import av
import numpy as np
import pytest
from PIL import Image

from cpde_video import ActionRecognizer
from cpde_video.annotations.read import read_annotations
from cpde_video.footage.index import cached_index
from tests.footage.scenes import as_events, assert_near
from tests.helpers import cpde, frame_number, numbered_frames, write_video
from tests.studio.client import EVENTS, FIRST, NASTY, SECOND, mark, spans


def test_suggestions_follow_the_marks_and_are_those_of_cpde_learn(client, footage, backbone, tmp_path):
    client.add(FIRST, mark(3, 6))
    found = client.settled()["found"]["videos"]
    assert_near(spans(found[client.id(FIRST)]), EVENTS[FIRST][1:], 1)
    assert_near(spans(found[client.id(SECOND)]), EVENTS[SECOND], 1)

    assert cpde("learn", client.path, "-o", tmp_path / "learnt", "--model", backbone) == 0
    (tmp_path / "downloaded").write_bytes(client.get("downloads/recogniser.cpde").content)
    learnt, downloaded = (ActionRecognizer.load(tmp_path / name) for name in ("learnt", "downloaded"))
    assert learnt.examples == downloaded.examples and learnt.scan(footage / SECOND) == downloaded.scan(footage / SECOND)
    assert as_events(learnt.scan(footage / SECOND)) == spans(found[client.id(SECOND)])
    assert "jump" in client.get(f"videos/{client.id(SECOND)}/why", params={"start": 5, "end": 8}).text

    client.edit("remove action", action="jump")
    assert not client.settled()["found"]["videos"] and client.get("queue").json() == []


def test_the_queue_puts_true_events_first_and_never_asks_twice(client):
    client.add(FIRST, mark(3, 6))
    client.settled()
    queue, doubtful = (client.get("queue", params={"order": order}).json() for order in ("find", "teach"))
    true = [(client.id(name), start) for name, events in EVENTS.items() for start, _, _ in events][1:]
    first = sorted((each["video"], each["start_seconds"]) for each in queue[:4])
    assert np.allclose([start for _, start in first], [start for _, start in sorted(true)], atol=1)
    assert doubtful != queue

    asked = queue[0]
    rejection = mark(asked["start_seconds"], asked["end_seconds"], "not this: jump")
    client.edit("marks", video=asked["video"], add=[rejection])
    client.edit(
        "complete", video=next(each["video"] for each in queue if each["video"] != asked["video"]), fully_annotated=True
    )
    for each in client.get("queue").json():
        assert each["video"] == asked["video"]
        assert each["end_seconds"] <= asked["start_seconds"] or asked["end_seconds"] <= each["start_seconds"]


def test_results_keep_confirmed_and_suggested_apart_and_names_as_text(client, footage, tmp_path):
    label = f"={NASTY}"
    client.add(FIRST, mark(3, 6, label), mark(12, 14.5, label), mark(27, 28, "not this"))
    client.settled()
    events = client.table("events.csv")
    assert [(row["path"], row["status"]) for row in events] == [
        *[(FIRST, "confirmed")] * 2,
        (FIRST, "suggested"),
        *[(SECOND, "suggested")] * 2,
    ]
    assert {row["label"] for row in events} == {f"'{label}"}
    totals = [
        (row["confirmed_count"], row["confirmed_seconds"], row["suggested_count"]) for row in client.table("totals.csv")
    ]
    assert totals == [("2", "5.5", "1"), ("0", "0.0", "2")]
    clips = zipfile.ZipFile(io.BytesIO(client.get("downloads/confirmed-clips.zip").content))
    assert sorted(clips.namelist())[1:] == [f"=_b_&_x/a 00-00-{start}.000.mp4" for start in ("03", "12")]
    assert Image.open(io.BytesIO(client.get("downloads/ethogram.png").content)).format == "PNG"
    (tmp_path / "copy.json").write_bytes(client.get("downloads/annotations.json").content)
    assert read_annotations(tmp_path / "copy.json", footage).videos == client.studio.project.snapshot.work.videos

    assert "cannot be measured" in client.get("accuracy").json()["summary"]
    client.add(SECOND, mark(5, 8, label))
    accuracy = client.get("accuracy").json()
    assert "found 3 of 3 marks" in accuracy["summary"] and "flatter" in accuracy["caveat"]
    assert "fully annotated" in accuracy["advice"][-1]


def test_annotations_are_imported_in_one_step(client):
    client.add(FIRST, mark(3, 6))
    table = "Video;Start;Stop;Behavior\r\nA.MP4;3;6;Jump\r\na.mp4;12;15;JUMP\r\na.mp4;1;2;wave\r\ngone.mp4;1;2;nod\r\n"
    outcome, warning = client.upload("../marks.csv", table).json()
    assert "2 new marks" in outcome and "gone.mp4" in warning
    assert client.marks(FIRST) == [mark(1, 2, "wave"), mark(3, 6), mark(12, 15)]
    client.post("history/undo")
    for name, content in {"a.json": "{", "a.cpde": "x", "a.csv": "path,start,end,label\ngone.mp4,1,2,x"}.items():
        response = client.upload(name, content)
        assert response.status_code == 400 and "cpde-studio-" not in response.text
    assert client.marks(FIRST) == [mark(3, 6)]


def test_marks_follow_a_video_that_was_moved(start, own_footage):
    client = start(own_footage)
    client.add(FIRST, mark(3, 6))
    old = client.id(FIRST)
    (own_footage / FIRST).rename(own_footage / "day 2" / FIRST)
    client.post("refresh")
    client.upload("work.json", client.path.read_bytes()).raise_for_status()
    client.edit("forget", videos=[old]).raise_for_status()
    assert client.marks(f"day 2/{FIRST}") == [mark(3, 6)] and len(client.state()["project"]["videos"]) == 1


def test_a_name_that_is_no_text_can_be_marked(serving, own_footage):
    (own_footage / FIRST).rename(own_footage / os.fsdecode(b"caf\xe9.mp4"))
    with serving(own_footage) as client:
        name = client.state()["videos"]["list"][0]["name"]
        client.add(name, mark(3, 6))
    with serving(own_footage) as client:
        assert client.marks(name) == [mark(3, 6)] and client.settled()["found"]["videos"][client.id(name)]
        assert client.table("events.csv")[0]["path"] == name


def test_an_imported_recogniser_suggests_at_once_and_learns_on(client, footage, backbone, tmp_path):
    (tmp_path / "a.csv").write_text(f"path,start,end,label\n{footage / FIRST},3,6,jump\n")
    ActionRecognizer.from_examples(tmp_path / "a.csv", backbone).save(tmp_path / "a.cpde")
    client.upload("a.cpde", (tmp_path / "a.cpde").read_bytes()).raise_for_status()
    found = client.until(lambda state: len(state["found"]["videos"]) == 2)["found"]["videos"]
    assert_near(spans(found[client.id(SECOND)]), EVENTS[SECOND], 1)
    client.add(SECOND, mark(25, 28, "wave"))
    assert not client.settled()["videos"]["problem"]
    assert client.studio.engine.recognizer().classes == ["jump", "wave"]
    client.delete("start")
    client.until(lambda state: client.studio.engine and not client.studio.engine.start)


def test_a_region_is_indexed_anew_and_once_for_all_commands(client, footage):
    client.add(FIRST, mark(3, 6))
    client.settled()
    before = client.studio.engine
    client.edit("region", region=[0, 0, 0.75, 1])
    client.until(lambda state: client.studio.engine not in (None, before))
    client.settled()
    model = client.studio.engine.recognizer().model
    assert str(model.preprocessing.region) == "0,0,0.75,1" and cached_index(model, footage / SECOND).is_complete


def test_bad_and_new_files_are_noticed_and_indexing_is_kept(serving, own_footage, monkeypatch):
    (own_footage / "bad.mp4").write_text("no video")
    with serving(own_footage) as client:
        write_video(own_footage / "new.avi", numbered_frames(8), "mpeg4")
        client.post("refresh")
        videos = {video["name"]: video for video in client.settled()["videos"]["list"]}
    assert "damaged" in videos.pop("bad.mp4")["problem"]
    assert len(videos) == 3 and all(video["is_indexed"] for video in videos.values())
    (own_footage / "bad.mp4").unlink()
    monkeypatch.delattr("cpde_video.studio.indexer.index_video")
    with serving(own_footage) as client:
        assert not client.settled()["videos"]["problem"]


def test_a_folder_of_frames_plays(start, tmp_path):
    (folder := tmp_path / "in/frames").mkdir(parents=True)
    for number, frame in enumerate(numbered_frames(12, width=97)):
        Image.fromarray(frame).save(folder / f"{number}.png")
    client = start(folder.parent)
    with av.open(io.BytesIO(client.get(f"videos/{client.id('frames')}/pieces/0").content)) as container:
        assert [frame_number(each.to_ndarray(format="rgb24")) for each in container.decode()] == list(range(12))


@pytest.mark.parametrize("codec", ["h264", "vp9"])
def test_the_copy_shows_each_frame_at_its_time(start, tmp_path, codec):
    write_video(tmp_path / "in/held.mkv", numbered_frames(30), "ffv1", times=[*range(10), *range(25, 45)])
    client = start(tmp_path / "in")
    facts = client.post(f"videos/{client.id('held.mkv')}/open").json()
    assert (facts["plays_directly"], facts["seconds"], facts["piece_frames"]) == (False, 4.5, 20)
    shown = []
    for number in range(3):
        piece = client.get(f"videos/{client.id('held.mkv')}/pieces/{number}", params={"codec": codec})
        with av.open(io.BytesIO(piece.content)) as container:
            shown += [
                (2 * number + each.time, frame_number(each.to_ndarray(format="rgb24"))) for each in container.decode()
            ]
    assert np.allclose(shown, list(zip(np.arange(45) / 10, [*range(10), *[9] * 15, *range(10, 30)], strict=True)))
