"""What a page can do to the work.

An edit names only what it changes, so edits from two tabs combine. Sending one twice does no harm, so a page can send
it again until it hears that it is saved.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from cpde_core.errors import CpdeError
from cpde_core.io.splits import class_key
from cpde_core.settings import Settings
from cpde_video.annotations.marks import NOT_THIS, AnnotatedVideo, Annotations, Mark, parse_label
from cpde_video.annotations.read import merge_videos
from cpde_video.reporting.scoring.spans import shared_seconds

MAX_NAME_LENGTH = 200

# From the name by which a page knows a video.
Locate = Callable[[str], Path]


class ChangeMarks(Settings):
    kind: Literal["marks"]
    video: str
    remove: tuple[Mark, ...] = ()
    add: tuple[Mark, ...] = ()

    def apply(self, work: Annotations, locate: Locate) -> Annotations:
        video = _video(work, locate(self.video))
        known, removed = set(video.marks), set(self.remove)
        if not (removed <= known or set(self.add) <= known):
            raise CpdeError("That mark has been changed elsewhere, perhaps in another tab. It is shown as it is now.")
        if gone := {mark.label for mark in self.add} - {None, *work.actions}:
            raise CpdeError(
                f"There is no action {gone.pop()!r} any more. It was renamed or removed, perhaps in another tab."
            )
        marks = [*(mark for mark in video.marks if mark not in removed), *self.add]
        return _with_video(work, replace(video, marks=_in_order(marks)))


class DeclareComplete(Settings):
    kind: Literal["complete"]
    video: str
    fully_annotated: bool

    def apply(self, work: Annotations, locate: Locate) -> Annotations:
        return _with_video(work, replace(_video(work, locate(self.video)), fully_annotated=self.fully_annotated))


class ForgetVideos(Settings):
    kind: Literal["forget"]
    videos: tuple[str, ...]

    def apply(self, work: Annotations, locate: Locate) -> Annotations:
        paths = set(map(locate, self.videos))
        return replace(work, videos=tuple(video for video in work.videos if video.path not in paths))


class AddAction(Settings):
    kind: Literal["add action"]
    name: str

    def apply(self, work: Annotations, locate: Locate) -> Annotations:
        name = _checked(self.name)
        return work if _namesake(name, work.actions) else replace(work, actions=(*work.actions, name))


class RenameAction(Settings):
    """Another action's name merges the two."""

    kind: Literal["rename action"]
    action: str
    name: str

    def apply(self, work: Annotations, locate: Locate) -> Annotations:
        if self.action not in work.actions:
            return work
        name, others = _checked(self.name), [action for action in work.actions if action != self.action]
        if survivor := _namesake(name, others):
            renamed = _relabeled(work, self.action, survivor)
            videos = tuple(_without_contradictions(video, survivor) for video in renamed.videos)
            return replace(renamed, actions=tuple(others), videos=videos)
        actions = tuple(name if action == self.action else action for action in work.actions)
        return replace(_relabeled(work, self.action, name), actions=actions)


class RemoveAction(Settings):
    kind: Literal["remove action"]
    action: str

    def apply(self, work: Annotations, locate: Locate) -> Annotations:
        videos = (
            replace(video, marks=tuple(mark for mark in video.marks if mark.label != self.action))
            for video in work.videos
        )
        actions = tuple(action for action in work.actions if action != self.action)
        return replace(work, actions=actions, videos=_worth_listing(videos))


class SetRegion(Settings):
    kind: Literal["region"]
    region: tuple[NonNegativeFloat, NonNegativeFloat, PositiveFloat, PositiveFloat] | None

    def apply(self, work: Annotations, locate: Locate) -> Annotations:
        return replace(work, region=self.region)


Edit = Annotated[
    ChangeMarks | DeclareComplete | ForgetVideos | AddAction | RenameAction | RemoveAction | SetRegion,
    Field(discriminator="kind"),
]


def tidied(work: Annotations) -> Annotations:
    """As `cpde learn` would read it, with each video under its `own_path` and every label among the actions."""
    videos = tuple(replace(video, path=own_path(video.path)) for video in work.videos)
    labels = (mark.label for video in videos for mark in video.marks if mark.label)
    spelt = Annotations(videos=videos, region=work.region, actions=(*work.actions, *labels)).spelt_like([])
    return replace(spelt, videos=merge_videos(spelt.videos))


def own_path(video: Path) -> Path:
    """The one path by which the studio knows a video, however the way to its folder is spelt."""
    return video.parent.resolve() / video.name


def _video(work: Annotations, path: Path) -> AnnotatedVideo:
    return next((video for video in work.videos if video.path == path), AnnotatedVideo(path, ()))


def _with_video(work: Annotations, changed: AnnotatedVideo) -> Annotations:
    videos = {video.path: video for video in work.videos} | {changed.path: changed}
    return replace(work, videos=_worth_listing(videos.values()))


def _worth_listing(videos: Iterable[AnnotatedVideo]) -> tuple[AnnotatedVideo, ...]:
    return tuple(video for video in videos if video.marks or video.fully_annotated)


def _in_order(marks: Iterable[Mark]) -> tuple[Mark, ...]:
    return tuple(sorted(dict.fromkeys(marks), key=lambda mark: (mark.start_seconds, mark.end_seconds)))


def _checked(text: str) -> str:
    name, is_negative = parse_label(text)
    if is_negative:
        raise CpdeError(f"“{NOT_THIS}” is how cpde writes a rejection, so it cannot name an action.")
    if not name or len(name) > MAX_NAME_LENGTH:
        raise CpdeError(f"Give the action a name of 1 to {MAX_NAME_LENGTH} characters, such as “sit down”.")
    return name


def _namesake(name: str, actions: Iterable[str]) -> str | None:
    return next((action for action in actions if class_key(action) == class_key(name)), None)


def _relabeled(work: Annotations, old: str, new: str) -> Annotations:
    videos = (
        replace(video, marks=_in_order(replace(mark, label=new) if mark.label == old else mark for mark in video.marks))
        for video in work.videos
    )
    return replace(work, videos=tuple(videos))


def _without_contradictions(video: AnnotatedVideo, action: str) -> AnnotatedVideo:
    """A rejection of one action over a mark of another stops being true when the two are merged."""
    own = {mark: (mark.start_seconds, mark.end_seconds) for mark in video.marks if mark.label == action}
    shown = [span for mark, span in own.items() if not mark.is_negative]
    wrong = {mark for mark, span in own.items() if mark.is_negative and any(shared_seconds(span, s) for s in shown)}
    return replace(video, marks=tuple(mark for mark in video.marks if mark not in wrong))
