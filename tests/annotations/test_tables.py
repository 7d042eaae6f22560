"""Class folders, plain tables, cpde's own file, and finding their videos."""

import json
import subprocess
import sys

import pytest

from cpde_core.errors import CpdeError
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, LabeledClip, Mark
from cpde_video.annotations.own_file import write_annotations
from cpde_video.annotations.read import read_annotations

HEADER = "path,start,end,label\n"


def test_class_folders_with_two_spellings_and_not_this(tmp_path, touch):
    paths = touch("Sit_Down/a.mp4", "not moving/b.mp4", "not-this/c.mp4", "sit down/d.mp4")
    annotations = read_annotations(tmp_path)
    labels = ["Sit_Down", "not moving", None, "Sit_Down"]
    assert annotations.clips == tuple(map(LabeledClip, labels, paths))
    assert annotations.labels == ["Sit_Down", "not moving"]


@pytest.mark.parametrize(
    "table",
    [
        "path,start,end,label\nlong.mp4,1.5,62,wave\n",
        "\ufeffMy footage;;;\r\n\r\nLabel;End;Start;Path\r\nwave ;1:02;1,5;.\\long.mp4\r\n;;;\r\n",
        "path,start,end,label\nlong.mp4,1.5E+00,62 s,wave\xa0\0",
        "path\tstart\tend\tlabel\nlong.mp4\t00:00:01.500\t0:01:02\twave",
        "Video,From,To,Behaviour,Notes\nC:\\Users\\lab\\LONG.MP4,1.5,62,wave,seen twice\n",
        "file,start,stop,behavior\n/elsewhere/long.avi,1.5,62,wave\nlong.mp4,1.5,62,wave\n",
        "path,start,end,label,score\nlong.mp4,1.5,62,wave,\n",
    ],
)
def test_tables_as_people_save_them(touch, write, table):
    [video] = touch("long.mp4")
    assert read_annotations(write("a.csv", table)).videos == (AnnotatedVideo(video, (Mark(1.5, 62, "wave"),)),)


@pytest.mark.parametrize(
    "row",
    ["a.mp4,5,2,x", "a.mp4,soon,2,x", 'a.mp4,1,"1,500",x', "a.mp4,1,5,2,5,x", "a.mp4,1,2,", "a.mp4,1,,x", ",1,2,x"],
)
def test_unclear_rows_name_their_line(write, row):
    with pytest.raises(CpdeError, match="line 3"):
        read_annotations(write("a.csv", f"{HEADER}\n{row}\n"))


@pytest.mark.parametrize("header", ["path,begin,finish,label", "path,start,duration,label", "video,file,to,label"])
def test_unclear_columns_are_refused(write, header):
    with pytest.raises(CpdeError, match="has the columns"):
        read_annotations(write("a.csv", f"{header}\na.mp4,1,2,x\n"))


def test_points_negatives_clips_and_videos_without_marks(touch, write):
    first, empty, clip = touch("a.mp4", "b.mp4", "c.mp4")
    rows = "a.mp4,5,6,Not this: FALL\na.mp4,3,3,fall\na.mp4,7,8,not_this\nb.mp4,,,\nc.mp4,,,walk\n"
    annotations = read_annotations(write("a.csv", HEADER + rows), fully_annotated=True)
    marks = Mark(3, 3, "fall"), Mark(5, 6, "fall", True), Mark(7, 8, None, True)
    assert annotations.videos == (AnnotatedVideo(first, marks, True), AnnotatedVideo(empty, (), True))
    assert (annotations.clips, annotations.labels) == ((LabeledClip("walk", clip),), ["walk", "fall"])


def test_namesakes_are_told_apart_by_their_folders(tmp_path, touch, write):
    videos = touch("v/x/day1/a.mp4", "v/x/day2/a.mp4")
    table = write("notes/a.csv", HEADER + "D:\\day1\\a.mp4,1,2,x\nD:\\day2\\a.mp4,1,2,x\n")
    assert [video.path for video in read_annotations(table, tmp_path / "v").videos] == videos


def test_one_message_names_the_missing_and_ambiguous_videos_of_all_files(tmp_path, touch, write):
    touch("day1/a.mp4", "day2/a.mp4")
    tables = [write("1.csv", HEADER + "a.mp4,1,2,x\nb.mp4,1,2,x\n"), write("2.csv", HEADER + "c.mp4,1,2,x\n")]
    with pytest.raises(CpdeError, match=r"find b.mp4, c.mp4.*a.mp4 \(.*day1.* or .*day2.*--videos"):
        read_annotations(tables)


@pytest.mark.parametrize("rows", ["day2/a.mp4,1,2,x\n", "/cam1/a.mp4,1,2,x\n/cam2/a.mp4,1,2,x\n"])
def test_a_namesake_does_not_stand_in_for_another_recording(touch, write, rows):
    touch("day1/a.mp4", "day2/b.mp4")
    with pytest.raises(CpdeError, match=r"2/a\.mp4"):
        read_annotations(write("a.csv", HEADER + rows))


def test_a_tables_missing_clip_is_named_and_left_out(touch, write, caplog):
    [clip] = touch("a.mp4")
    assert read_annotations(write("a.csv", "path,label\na.mp4,x\nb.mp4,y\n")).clips == (LabeledClip("x", clip),)
    assert "b.mp4" in caplog.text


def test_a_folder_is_its_tables_unless_they_only_describe_its_classes(tmp_path, touch, write):
    touch("videos/a.mp4")
    write("marks.csv", "path,start,end,what\na.mp4,1,2,wave\n")
    with pytest.raises(CpdeError, match="needs the header"):
        read_annotations(tmp_path)
    touch("others/b.mp4")
    write("marks.csv", HEADER + "a.mp4,1,2,wave\n")
    assert read_annotations(tmp_path).labels == ["wave"]
    for table in (HEADER + "a.mp4,1,2,Videos\n", "path,label\na.mp4,0\n"):
        write("marks.csv", table)
        assert read_annotations(tmp_path).labels == ["others", "videos"]


def test_one_plain_decimal_comma_explains_the_others(touch, write):
    touch("a.mp4")
    [video] = read_annotations(write("a.csv", "path;start;end;label\na.mp4;1,125;2,5;x\n")).videos
    assert video.marks == (Mark(1.125, 2.5, "x"),)


def test_the_own_file_holds_everything_and_moves_with_its_videos(tmp_path, touch, write, caplog):
    marks = Mark(1, 2.5, "saut élan", subject="<b>"), Mark(3, 3, "not this"), Mark(4, 5, None, True)

    def annotations(folder):
        videos = AnnotatedVideo(folder / "v/a.mp4", marks, True), AnnotatedVideo(folder / "b.mp4", ())
        return Annotations((), videos, (1, 2, 30, 40), ("unused", "saut élan", "not this"))

    touch("old/v/a.mp4", "old/b.mp4")
    write("old/export.csv", HEADER + "b.mp4,1,2,x\n")
    write_annotations(tmp_path / "old/marks.json", annotations(tmp_path / "old"))
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert read_annotations(moved) == annotations(moved)
    assert "export.csv" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "upgrade cpde"),
        ({"region": [0, 0, 0, 1]}, "region"),
        ({"videos": [{"path": "a.mp4", "marks": [{"start_seconds": 2, "end_seconds": 1, "label": "x"}]}]}, "marks.0"),
        ({"videos": [{"path": "a.mp4", "marks": [{"start_seconds": 1, "end_seconds": 2, "label": None}]}]}, "a label"),
        ({}, "No video is annotated"),
    ],
)
def test_a_damaged_own_file_is_refused(write, change, message):
    with pytest.raises(CpdeError, match=message):
        read_annotations(write("a.json", json.dumps({"format": "cpde annotations", "version": 1} | change)))


def test_annotations_and_reports_need_no_torch():
    modules = "cpde_video.annotations.read, cpde_video.reporting.write, cpde_video.reporting.clips, cpde_cli.scores"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True)
