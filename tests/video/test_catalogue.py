import hashlib
import unicodedata

import pytest

from cpde_core import CpdeError
from cpde_video.data import cmn
from cpde_video.data.catalogue import build_catalogue
from cpde_video.data.clip_lists import read_clip_list

ID = "-aB_3xYz9Qk"


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def catalogue(root, **lists):
    (root / "lists").mkdir(exist_ok=True)
    for split, text in lists.items():
        (root / "lists" / f"{split}.list").write_text(text)
    return build_catalogue(root, str(root / "lists"), seed=0)


def found(root, **lists):
    return [entry.path and entry.path.relative_to(root).as_posix() for entry in catalogue(root, **lists)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("air drumming/a_1\nPut it, down/46768", [("air drumming", "a_1"), ("Put it, down", "46768")]),
        ("val0//val_256/high_kick/a.mp4\nval1//videos/Dive/b.avi", [("high_kick", "a.mp4"), ("Dive", "b.avi")]),
        ("val0/46768\nval1/139042", [("val0", "46768"), ("val1", "139042")]),
        ("eat/Geena_;-)_eat_2\neat/(Rad)!_0", [("eat", "Geena_;-)_eat_2"), ("eat", "(Rad)!_0")]),
        ("wave/take 1\nwave/take 2\nsit/take 1", [("wave", "take 1"), ("wave", "take 2"), ("sit", "take 1")]),
        ("wave/take 1\nwave/take 2", [("wave", "take 1"), ("wave", "take 2")]),
        ("my wave/a b.mp4 0\nsit/c.MP4 1", [("my wave", "a b.mp4"), ("sit", "c.MP4")]),
        ("a.mp4 7\nb.mp4\t8", [("7", "a.mp4"), ("8", "b.mp4")]),
        ("wave/a 300 0\nsit/b 250 1", [("wave", "a"), ("sit", "b")]),
        ("x/a.mp4;sit down\nx/b.mp4;wave", [("sit down", "a.mp4"), ("wave", "b.mp4")]),
        (f'label,youtube_id,time_start,time_end,split\n"a, b",{ID},1,11,val', [("a, b", ID)]),
        ("My clips\n\nLabel; Path ;Group\n;;\nwave;x\\a.mp4;g\n", [("wave", "a.mp4")]),
        ('\ufeffwave\\a  \r\n\r\n"sit, down/b";;\r\n', [("wave", "a"), ("sit, down", "b")]),
    ],
)
def test_list_dialects(tmp_path, text, expected):
    (tmp_path / "list").write_bytes(text.encode())
    assert [(clip.label, clip.name.split("/")[-1]) for clip in read_clip_list(tmp_path / "list")] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a/b\nwhat is this", "line 2"),
        ("a/b".encode("utf-16"), "UTF-8"),
        (b"\n", "no clips"),
        (b"path,label\na,", "line 2"),
    ],
)
def test_unclear_lists_name_the_cause(tmp_path, content, message):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(CpdeError, match=message):
        read_clip_list(tmp_path / "list")


@pytest.mark.parametrize(
    "name",
    [
        f"k400/val/{ID}_000012_000022.mp4",
        f"hurling (sport)/{ID}_000012_000022.mp4",
        f"videos_train/hurling_sport/{ID}.MKV",
        f"videos_val/hurling_(sport)/{ID}_000013_000023.mp4.mkv",
    ],
)
def test_kinetics_layouts(tmp_path, name):
    touch(tmp_path, name, f"k400/val/{ID.swapcase()}_000012_000022.mp4")
    assert found(tmp_path, train=f"hurling (sport)/{ID}_000012_000022") == [name]


def test_replacements_supersede(tmp_path):
    names = [f"{folder}/{ID}_000012_000022.mp4" for folder in ("k400/train", "k400/replacement/x", "k400/test")]
    touch(tmp_path, *names)
    assert found(tmp_path, train=f"a/{ID}_000012_000022") == [names[1]]


@pytest.mark.parametrize("stem", ["1", "clip_000001"])
def test_a_missing_clip_is_never_replaced_by_a_namesake(tmp_path, stem):
    touch(tmp_path, f"a/{stem}.mp4", f"b/{stem}.mp4", "c/other.mp4", f"unlisted/{stem}.mp4")
    lists = {"train": f"a/{stem}\nc/{stem}", "test": f"b/{stem}\nd/{stem}"}
    assert found(tmp_path, **lists) == [f"a/{stem}.mp4", None, f"b/{stem}.mp4", None]


def test_frame_folders_accents_and_links(tmp_path):
    decomposed = unicodedata.normalize("NFD", "café/é=[1],x.MOV")
    touch(tmp_path, "data/wave/a/1.jpg", "data/wave/a/2.jpg", f"data/{decomposed}", "elsewhere/b.mp4")
    (tmp_path / "data/sit").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/wave/loop").symlink_to(tmp_path / "data")
    assert found(tmp_path / "data", train="wave/a\ncafé/é=[1],x\nsit/b") == ["wave/a", decomposed, "sit/b.mp4"]


def test_leaks_between_splits_are_refused(tmp_path):
    touch(tmp_path, f"{ID}.mp4", "b.mp4")
    with pytest.raises(CpdeError, match="share the classes High kick"):
        catalogue(tmp_path, train=f"High kick/{ID}", test="high_kick/b")
    for first, second in ((f"x/{ID}", f"y/{ID}_000001_000011"), ("x/b", "y/b.mp4")):
        with pytest.raises(CpdeError, match="listed twice"):
            catalogue(tmp_path, train=first, test=second)


def test_class_folders_get_a_seeded_split(tmp_path):
    touch(
        tmp_path,
        *(
            f"videos_{part}/c{n}/{name}"
            for n in range(20)
            for part in ("train", "val")
            for name in ("a.mp4", "._a.mp4", ".DS_Store")
        ),
    )
    first, again, other = ({(e.split, e.label) for e in build_catalogue(tmp_path, None, seed)} for seed in (0, 0, 1))
    assert first == again != other
    assert [sum(split == name for split, _ in first) for name in ("train", "val", "test")] == [10, 5, 5]
    assert len(build_catalogue(tmp_path, None, 0)) == 40


def test_source_videos_come_from_names_or_a_column(tmp_path):
    touch(tmp_path, "Dive/v_Dive_g07_c03.avi")
    entries = catalogue(tmp_path, train="Dive/v_Dive_g07_c03", test="path,label,group\nx.mp4,wave,Monday")
    assert [entry.group for entry in entries] == ["v_Dive_g07", "Monday"]


def test_several_lists_need_a_pattern(tmp_path):
    touch(tmp_path, "a/1.mp4", "b/1.mp4")
    (tmp_path / "trainlist01.txt").write_text("a/1")
    (tmp_path / "trainlist03.txt").write_text("b/1")
    with pytest.raises(CpdeError, match="several train lists"):
        build_catalogue(tmp_path, str(tmp_path), 0)
    assert [entry.label for entry in build_catalogue(tmp_path, f"{tmp_path}/{{split}}list03.txt", 0)] == ["b"]


def test_cmn_lists_are_checked_and_then_kept(tmp_path, monkeypatch):
    (tmp_path / "train.list").write_text("a/b")
    monkeypatch.setattr(cmn, "URL", tmp_path.as_uri())
    with pytest.raises(CpdeError, match="not the published list"):
        cmn.cmn_lists()
    monkeypatch.setattr(cmn, "SHA256", {"train": hashlib.sha256(b"a/b").hexdigest()})
    cmn.cmn_lists()
    (tmp_path / "train.list").unlink()
    assert cmn.cmn_lists()["train"].read_text() == "a/b"
    monkeypatch.setattr(cmn, "SHA256", {"val": "0"})
    with pytest.raises(CpdeError, match=r"Cannot download.*data\.splits=FOLDER"):
        cmn.cmn_lists()


@pytest.mark.parametrize(("written", "split"), [("test", "test"), ("Validation", "val"), ("train", "train")])
def test_a_split_column_holds_also_when_it_is_the_same_on_every_row(tmp_path, written, split):
    touch(tmp_path, *(f"{label}/1.mp4" for label in "abcd"))
    (tmp_path / "t.csv").write_text("path,label,split\n" + "".join(f"{n}/1.mp4,{n},{written}\n" for n in "abcd"))
    assert [entry.split for entry in build_catalogue(tmp_path, str(tmp_path / "t.csv"), 0)] == [split] * 4
    (tmp_path / "t.csv").write_text("path,label,split\n" + "".join(f"{n}/1.mp4,{n},holdout\n" for n in "abcd"))
    with pytest.raises(CpdeError, match="must say train, val or test, not 'holdout'"):
        build_catalogue(tmp_path, str(tmp_path / "t.csv"), 0)


def test_names_match_in_any_case_unless_case_tells_clips_apart(tmp_path):
    folders = ["wave/Take_A", "wave/Clip_000001", "wave/twin", f"wave/{ID}"]
    touch(tmp_path, *(f"{folder}/{n}.jpg" for folder in folders for n in (1, 2)), "sit/B.MP4", "sit/one/1.jpg")
    listed = [
        "WAVE/take_a",
        "wave/clip_000001",
        "wave/twin",
        "wave/TWIN",
        f"wave/{ID.swapcase()}",
        "sit/b.mp4",
        "sit/one",
    ]
    assert found(tmp_path, train="\n".join(listed)) == [*folders[:3], None, None, "sit/B.MP4", "sit/one"]
