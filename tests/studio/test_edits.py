import random

import pytest

from cpde_core.errors import CpdeError
from cpde_video.annotations.marks import Mark
from cpde_video.annotations.read import read_annotations
from cpde_video.studio import edits
from cpde_video.studio.changes import Changes
from cpde_video.studio.project import Project


@pytest.fixture
def project(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.mp4").touch()
    project = Project(tmp_path / "work.json", Changes())
    for name in ("jump", "wave"):
        apply(project, edits.AddAction(kind="add action", name=name))
    return project


def apply(project, edit):
    project.change(edit.kind, lambda work: edit.apply(work, lambda name: project.path.with_name(f"{name}.mp4")))


def change(project, add=(), remove=(), video="a"):
    apply(project, edits.ChangeMarks(kind="marks", video=video, add=add, remove=remove))


def marks(project):
    return [mark for video in project.snapshot.work.videos for mark in video.marks]


@pytest.mark.parametrize("seed", range(3))
def test_the_file_always_holds_the_work_and_every_step_can_be_undone(project, seed):
    chance, states = random.Random(seed), [project.snapshot.work]
    for _ in range(40):
        work = project.snapshot.work
        action, start = chance.choice(work.actions or ["new"]), chance.randrange(20)
        new = Mark(start, start + chance.randrange(3), action, is_negative=chance.random() < 0.3)
        choices = [
            edits.RenameAction(kind="rename action", action=action, name=chance.choice(["Jump", "wave", "nod"])),
            edits.RemoveAction(kind="remove action", action=action),
            edits.DeclareComplete(kind="complete", video="b", fully_annotated=chance.random() < 0.5),
            edits.AddAction(kind="add action", name=chance.choice(["JUMP", "sit"])),
            edits.ChangeMarks(kind="marks", video=chance.choice("ab"), add=[new] if work.actions else []),
        ]
        [edit] = chance.choices(choices, [2, 1, 1, 2, 10])
        apply(project, edit)
        once = project.snapshot
        apply(project, edit)
        assert project.snapshot is once
        assert Project(project.path, Changes()).snapshot.work == once.work
        if once.work.videos:
            assert read_annotations(project.path) == once.work
        states += [once.work] if once.work != work else []
    for state in states[-2::-1]:
        assert project.undo() and project.snapshot.work == state
    for state in states[1:]:
        assert project.redo() and project.snapshot.work == state
    assert project.redo() is None


def test_a_stale_edit_is_refused_and_others_combine(project):
    change(project, [first := Mark(1, 2, "jump")])
    change(project, [moved := Mark(1, 3, "jump")], [first])
    with pytest.raises(CpdeError, match="another tab"):
        change(project, [Mark(0, 2, "jump")], [first])
    change(project, [other := Mark(5, 6, "wave")])
    assert marks(project) == [moved, other]


def test_merging_drops_only_the_rejections_that_it_makes_untrue(project):
    change(project, [Mark(1, 2, "jump", True), Mark(1, 2, "wave"), Mark(5, 6, "jump", True), Mark(8, 9, "jump")])
    apply(project, edits.RenameAction(kind="rename action", action="jump", name="WAVE"))
    assert project.snapshot.work.actions == ("wave",)
    assert marks(project) == [Mark(1, 2, "wave"), Mark(5, 6, "wave", True), Mark(8, 9, "wave")]


@pytest.mark.parametrize("name", [" ", "Not this", "not this: x", "x" * 201])
def test_bad_names_are_refused(project, name):
    with pytest.raises(CpdeError, match="name"):
        apply(project, edits.AddAction(kind="add action", name=name))


def test_what_another_program_wrote_is_never_written_over(project):
    change(project, [Mark(1, 2, "jump")])
    project.path.write_text(project.path.read_text().replace("jump", "leap"))
    change(project, [Mark(3, 4, "wave")])
    assert [mark.label for mark in marks(project)] == ["leap", "wave"]
    assert project.undo() and not project.undo()

    project.path.write_text(damaged := project.path.read_text()[:-20])
    with pytest.raises(OSError, match="left as it is"):
        change(project, [Mark(7, 8, "wave")])
    assert project.path.read_text() == damaged


def test_a_missing_video_keeps_its_marks(project):
    change(project, [Mark(1, 2, "jump")], video="b")
    project.path.with_name("b.mp4").unlink()
    change(reopened := Project(project.path, Changes()), [Mark(3, 4, "wave")])
    assert len(marks(Project(reopened.path, Changes()))) == 2
