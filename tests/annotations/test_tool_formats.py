"""The files of BORIS, ELAN and Label Studio."""

import json
from dataclasses import astuple

import pytest

from cpde_core.errors import CpdeError
from cpde_video.annotations.read import read_annotations
from tests.helpers import numbered_frames, write_video


def marks_in(location, *arguments, **options):
    """By video, as (start, end, label), with the subject where there is one."""
    return {
        video.path.name: [(*astuple(mark)[:3], *filter(None, [mark.subject])) for mark in video.marks]
        for video in read_annotations(location, *arguments, **options).videos
    }


TABULAR = "Observation id,Observation type,Source,Subject,Behavior,Modifier #1,Behavior type,Time\n"


def tabular(*events):
    return TABULAR + "".join(f"one,Media file(s),player #1:/lab/a.mp4,{event}\n" for event in events)


def test_boris_pairs_starts_and_stops_by_subject_and_modifier(touch, write):
    touch("a.mp4")
    events = "A,eat,,START,1", "B,eat,,START,2", "A,eat,nut,START,2.5", "A,eat,,START,3", "A,eat,,STOP,3"
    events += ",call,,POINT,3.5", "A,eat,,STOP,4", 'A,eat,nut,STOP,"4,500"', "B,eat,,STOP,5"
    expected = [(1, 3, "eat", "A"), (2, 5, "eat", "B"), (2.5, 4.5, "eat", "A"), (3, 4, "eat", "A"), (3.5, 3.5, "call")]
    assert marks_in(write("a.csv", tabular(*events))) == {"a.mp4": expected}


@pytest.mark.parametrize(
    ("statuses", "message"),
    [
        ("START", "line 2.*never stops"),
        ("STOP START", "line 2.*never started"),
        ("START START STOP STOP", "line 2.*never stops"),
        ("START STOP STOP", "line 4.*never started"),
        ("BEGIN", "line 2.*BEGIN"),
    ],
)
def test_boris_unpaired_events_name_their_line(write, statuses, message):
    events = (f",eat,,{status},{time}" for time, status in enumerate(statuses.split()))
    with pytest.raises(CpdeError, match=message):
        read_annotations(write("a.csv", tabular(*events)))


@pytest.mark.parametrize("offset", [100, -3])
def test_boris_aggregated_events_are_shared_out_among_the_first_players_files(touch, write, offset):
    touch("a.mp4", "b.mp4", "c.mp4")
    header = "Observation id|Observation type|Source|Time offset (s)|Media duration (s)|Subject|Behavior|Behavior type"
    start = f"one\tMedia file\tplayer #1:C:/a.mp4;C:/b.mp4;C:/c.mp4|player #2:side.mp4\t{offset}\t10.0;5.0;5.0|20.0"
    rows = [
        header.replace("|", "\t") + "\tStart (s)\tStop (s)",
        f"{start}\tNo focal subject\teat\tSTATE\t{offset + 1}\t{offset + 12}",
        f"{start}\tA\tcall\tPOINT\t{offset + 10}\t{offset + 10}",
        "two\tLive observation\tNA\t0\tNA\tA\tcall\tPOINT\t1\t1",
    ]
    expected = {"a.mp4": [(1, 10, "eat")], "b.mp4": [(0, 0, "call", "A"), (0, 2, "eat")], "c.mp4": []}
    assert marks_in(write("a.tsv", "\n".join(rows))) == expected


def test_old_boris_layouts_take_lengths_from_the_videos(tmp_path, write):
    for name in "ab":
        write_video(tmp_path / f"{name}.mp4", numbered_frames(30))
    title = "Observation id,one\nPlayer #1,a.mp4\nPlayer #1,b.mp4\nTime offset (s),10.0\n" + "variable,1\n" * 30
    rows = "Time,Media file path,Behavior,Status\n14.000,b.mp4,eat,START\n15.000,b.mp4,eat,STOP\n"
    assert marks_in(write("a.csv", title + rows)) == {"a.mp4": [], "b.mp4": [(1, 2, "eat")]}
    rows = "Media file,Total length,Behavior,Start (s),Stop (s)\nb.mp4,{0},eat,4,5\na.mp4,{0},run,1,2\n"
    assert marks_in(write("a.csv", rows.format(6))) == {"a.mp4": [(1, 2, "run")], "b.mp4": [(1, 2, "eat")]}
    with pytest.raises(CpdeError, match="cannot be placed"):
        read_annotations(write("a.csv", rows.format(60)))


def elan(tiers, media='MEDIA_URL="file:///H:/my%20film.mp4" TIME_ORIGIN="500"'):
    return f"""<?xml version="1.0" encoding="UTF-8"?><ANNOTATION_DOCUMENT>
    <HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///H:/sound.wav" TIME_ORIGIN="9"/><MEDIA_DESCRIPTOR {media}/></HEADER>
    <TIME_ORDER><TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="b"/>
    <TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="1200"/><TIME_SLOT TIME_SLOT_ID="d" TIME_VALUE="4000"/></TIME_ORDER>
    {tiers}</ANNOTATION_DOCUMENT>"""


def tier(name, *annotations, more=""):
    return f'<TIER TIER_ID="{name}" {more}>{"".join(f"<ANNOTATION>{one}</ANNOTATION>" for one in annotations)}</TIER>'


def aligned(slots, value):
    return f"""<ALIGNABLE_ANNOTATION ANNOTATION_ID="{slots}" TIME_SLOT_REF1="{slots[0]}" TIME_SLOT_REF2="{slots[1]}">
    <ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION>"""


def referring(value, more=""):
    return f"""<REF_ANNOTATION ANNOTATION_ID="{value}" ANNOTATION_REF="ad" {more}>
    <ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></REF_ANNOTATION>"""


def test_elan_tiers_references_unaligned_slots_and_origin(touch, write):
    touch("my film.mp4")
    tiers = (
        tier("steps", referring("y", 'PREVIOUS_ANNOTATION="x"'), referring("x"), more='PARENT_REF="bouts"')
        + tier("bouts", aligned("ad", ""))
        + tier("phases", aligned("ab", "reach"), aligned("bd", "grasp"), more='PARENT_REF="bouts" PARTICIPANT="A"')
        + tier("blink", aligned("ac", ""))
    )
    path = write("a.eaf", elan(tiers))
    expected = [(1.5, 1.7, "blink"), (1.5, 3, "x"), (1.5, 3, "reach", "A"), (3, 4.5, "y"), (3, 4.5, "grasp", "A")]
    assert marks_in(path) == {"my film.mp4": expected}
    assert marks_in(path, tiers=["steps"]) == {"my film.mp4": [(1.5, 3, "x"), (3, 4.5, "y")]}


def test_elan_files_beside_their_videos_are_not_class_folders(tmp_path, touch, write):
    videos = touch("day1/a.mp4", "day2/a.mp4")
    for day in ("day1", "day2"):
        media = 'MEDIA_URL="file:///H:/a.mp4" RELATIVE_MEDIA_URL="file:/./a.mp4"'
        write(f"{day}/a.eaf", elan(tier("one", aligned("ad", "eat")), media))
    annotations = read_annotations(tmp_path)
    assert ([video.path for video in annotations.videos], annotations.labels) == (videos, ["eat"])


@pytest.mark.parametrize(
    "text",
    [
        '<!DOCTYPE a [<!ENTITY x "y">]><ANNOTATION_DOCUMENT>&x;</ANNOTATION_DOCUMENT>',
        "<html/>",
        elan("")[:-9],
        elan(tier("one", aligned("ab", "eat"))),
        elan(tier("one", aligned("da", "eat"))),
        elan(tier("one", more='PARENT_REF="one"')),
        elan(tier("one", more='PARENT_REF="none"')),
    ],
)
def test_damaged_elan_files_are_refused(touch, write, text):
    touch("my film.mp4")
    with pytest.raises(CpdeError, match=r"a\.eaf"):
        read_annotations(write("a.eaf", text))


def result(label, first, last, **more):
    return {"result": [{"value": {"ranges": [{"start": first, "end": last}], "timelinelabels": [label]}}], **more}


def test_label_studio_export(tmp_path, touch, write, caplog):
    write_video(tmp_path / "my film (1).mp4", numbered_frames(30))
    touch("v/b c.mp4", "empty.mp4")
    tasks = {
        "/data/upload/3/0a1b2c3d-my_film_1.mp4": [result("eat", 11, 20), result("x", 1, 5, was_cancelled=True)],
        "/data/local-files/?d=v/b%20c.mp4": [result("call", 51, 51, ground_truth=True), result("x", 1, 5)],
        "s3://bucket/empty.mp4?key=1": [{"result": []}],
        "skipped.mp4": [],
    }
    export = [{"data": {"clip": url}, "annotations": given, "predictions": [7]} for url, given in tasks.items()]
    export[1]["data"]["fps"] = export[2]["data"]["fps"] = "25"
    path = write("a.json", json.dumps(export))
    assert marks_in(path) == {"my film (1).mp4": [(1, 2, "eat")], "b c.mp4": [(2, 2, "call")], "empty.mp4": []}
    assert "(10 a second)" in caplog.text
    assert marks_in(path, frame_rate=20)["my film (1).mp4"] == [(0.5, 1, "eat")]


@pytest.mark.parametrize(
    ("attribute", "rate"), [('frameRate="30.0"', 30), ('framerate="0.04"', 25), ('frameRate="$r"', 60), ("", 24)]
)
def test_a_label_studio_webhook_states_its_frame_rate(touch, write, attribute, rate):
    touch("a.mp4")
    project = {"label_config": f'<View><Video name="v" value="$film" {attribute}/></View>'}
    body = {"task": {"data": {"film": "x/a.mp4", "r": 60}}, "annotation": result("eat", 1, 6), "project": project}
    assert marks_in(write("a.json", json.dumps(body))) == {"a.mp4": [(0, 6 / rate, "eat")]}


def test_two_uploads_with_one_name_are_ambiguous(touch, write):
    touch("a.mp4")
    urls = "/data/upload/1/00000000-a.mp4", "/data/upload/1/11111111-a.mp4"
    export = [{"data": {"video": url}, "annotations": [result("eat", 1, 6)]} for url in urls]
    with pytest.raises(CpdeError, match="one name"):
        read_annotations(write("a.json", json.dumps(export)))
