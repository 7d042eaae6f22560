"""Long synthetic videos for trying the studio: the drawn figure wanders about a room, and now and then exercises."""

import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from cpde_video.annotations.marks import AnnotatedVideo, Annotations, Mark
from cpde_video.annotations.own_file import write_annotations
from cpde_video.experiments.synthetic import ACTIONS, Action, Pose, draw_figure, write_pictures

_SECONDS = {"monday": 120, "tuesday": 60}
_WIDTH, _HEIGHT, _RATE = 640, 360, 10
_OVERSAMPLING = 2
_MARKS_AN_ACTION = 2
_WIDTHS_A_SECOND = 0.12

_EXERCISES = {
    "jumping jacks": ACTIONS["test"]["jumping jacks"],
    "squat": ACTIONS["train"]["squat"],
    "wave": ACTIONS["test"]["wave"],
}
_STRIDE = Pose((25, 40), (-25, -10), (-22, -35), (25, 15), 3), Pose((-25, -10), (25, 40), (25, 15), (-22, -35), 3)
_REST = Action(Pose(), Pose((10, 30), lean=4), 2)


class Scene(NamedTuple):
    label: str | None
    action: Action
    frames: int
    places: tuple[float, float]  # where it starts and ends, in shares of the width


def render_footage(folder: Path, project: Path) -> None:
    """Write the videos, and a project with the first few exercises marked. What is already there is kept."""
    scripts = {
        folder / f"{name}.mp4": list(_script(seconds, random.Random(name))) for name, seconds in _SECONDS.items()
    }
    for path, script in scripts.items():
        write_pictures(path, _pictures(script), (_WIDTH, _HEIGHT), _RATE)
    if not project.exists():
        path, script = next(iter(scripts.items()))
        marks = list(_marks(script))[: _MARKS_AN_ACTION * len(_EXERCISES)]
        write_annotations(project, Annotations(videos=(AnnotatedVideo(path, tuple(marks)),), actions=tuple(_EXERCISES)))


def _script(seconds: float, chance: random.Random) -> Iterator[Scene]:
    """Each round has every exercise once, in any order, after a walk to a new place."""
    place, frames = 0.5, 0
    while frames < seconds * _RATE:
        for label in chance.sample(list(_EXERCISES), len(_EXERCISES)):
            earlier, place = place, place + math.copysign(chance.uniform(0.15, 0.3), 0.5 - place)
            walk = abs(place - earlier) / _WIDTHS_A_SECOND
            for scene in (
                Scene(None, Action(*_STRIDE, round(2 * walk)), round(walk * _RATE), (earlier, place)),
                Scene(None, _REST, chance.randint(_RATE // 2, 2 * _RATE), (place, place)),
                Scene(label, _EXERCISES[label], chance.randint(3 * _RATE, 4 * _RATE), (place, place)),
                Scene(None, _REST, chance.randint(_RATE // 2, 2 * _RATE), (place, place)),
            ):
                frames += scene.frames
                yield scene


def _marks(script: list[Scene]) -> Iterator[Mark]:
    first = 0
    for scene in script:
        if scene.label:
            yield Mark(first / _RATE, (first + scene.frames) / _RATE, scene.label)
        first += scene.frames


def _pictures(script: list[Scene]) -> Iterator[Image.Image]:
    room, facing = _room(), 1
    for _, action, frames, (start, end) in script:
        facing = facing if start == end else round(math.copysign(1, end - start))
        for number in range(frames):
            picture, share = room.copy(), (1 - math.cos(math.pi * action.swings * number / frames)) / 2
            feet = complex(room.width * (start + (end - start) * number / frames), 0.88 * room.height)
            canvas, body = ImageDraw.Draw(picture), 0.19 * room.height
            canvas.ellipse((feet.real - body / 2, feet.imag, feet.real + body / 2, feet.imag + body / 5), "#b99a76")
            draw_figure(canvas, action, share, body, feet, "#e4572e", "#29335c", facing)
            yield picture.reduce(_OVERSAMPLING)


def _room() -> Image.Image:
    """Boxes are in hundredths of the picture."""
    room = Image.new("RGB", (_OVERSAMPLING * _WIDTH, _OVERSAMPLING * _HEIGHT), "#e9eef0")
    canvas = ImageDraw.Draw(room)
    for draw, box, colour in (
        (canvas.rectangle, (0, 72, 100, 100), "#d9b991"),
        (canvas.rectangle, (0, 70, 100, 73), "#fafafa"),
        (canvas.rectangle, (9, 13, 33, 52), "#ffffff"),
        (canvas.rectangle, (10, 15, 20.6, 50), "#b4dcf2"),
        (canvas.rectangle, (21.4, 15, 32, 50), "#b4dcf2"),
        (canvas.ellipse, (24, 19, 29, 28), "#ffe9a8"),
        (canvas.rectangle, (70, 17, 81, 37), "#4a5568"),
        (canvas.rectangle, (70.6, 18, 80.4, 36), "#f6d9a8"),
        (canvas.ellipse, (73, 22.5, 78, 31.5), "#e58f65"),
        (canvas.ellipse, (86, 47, 91, 68), "#5b9a68"),
        (canvas.ellipse, (92, 46, 97, 68), "#5b9a68"),
        (canvas.ellipse, (89, 39, 94, 68), "#3f7d53"),
        (canvas.rectangle, (88, 65, 95, 78), "#b5654a"),
    ):
        draw([number * side / 100 for number, side in zip(box, 2 * room.size, strict=True)], colour)
    return room
