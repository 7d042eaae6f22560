"""Synthetic action clips for the demo: a drawn figure, moving between two poses, saved as real video files."""

import cmath
import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
from PIL import Image, ImageDraw

from cpde_core.io.files import replacing, write_file

_WIDTH, _HEIGHT, _FRAMES, _RATE = 320, 240, 30, 15
_OVERSAMPLING = 2

Limb = tuple[float, float]


class Pose(NamedTuple):
    """Angles in degrees. A limb has its upper and lower part's, from straight down towards the right."""

    near_arm: Limb = (15, 20)
    far_arm: Limb = (-15, -10)
    near_leg: Limb = (8, 5)
    far_leg: Limb = (-8, -8)
    lean: float = 0
    lift: float = 0  # above the floor, in body lengths


class Action(NamedTuple):
    start: Pose
    end: Pose
    swings: int  # 1 goes from start to end; 2 also comes back
    prop: str | None = None


_STANDING = Pose()
_SEATED = Pose((20, 80), (10, 70), (90, 0), (85, -5))
_PLANK = Pose((0, 0), (5, 5), (-68, -68), (-70, -70), 70)
_REACHING = Pose((170, 180), (190, 180))

ACTIONS = {
    "train": {
        "bow": Action(_STANDING, Pose(lean=75), 2),
        "squat": Action(_STANDING, Pose((90, 90), (85, 85), (80, -35), (75, -40), 25), 4),
        "run": Action(
            Pose((50, 130), (-50, 20), (-35, -95), (55, 0), 12), Pose((-50, 20), (50, 130), (55, 0), (-35, -95), 12), 6
        ),
        "lift weights": Action(Pose((60, 170), (-60, -170)), _REACHING, 4, "barbell"),
        "punch": Action(
            Pose((30, 150), (20, 140), (25, 0), (-25, -25)), Pose((90, 90), (20, 140), (25, 0), (-25, -25), 10), 6
        ),
        "sit down": Action(_STANDING, _SEATED, 1, "stool"),
    },
    "val": {
        "jump": Action(Pose((-30, -20), (-35, -25), (45, -30), (40, -35), 20), _REACHING._replace(lift=0.5), 4),
        "lie down": Action(_STANDING, Pose((80, 85), (85, 90), (90, 90), (88, 88), -88), 1),
        "throw": Action(
            Pose((200, 240), (60, 70), (25, 10), (-25, -25), -15),
            Pose((100, 95), (-30, -20), (25, 0), (-30, -40), 25),
            2,
            "ball in hand",
        ),
        "touch toes": Action(_REACHING, Pose((0, -10), (5, -5), lean=125), 2),
        "balance": Action(Pose((90, 90), (-90, -90)), Pose((100, 100), (-80, -80), (0, 0), (-95, -95), 70), 1),
    },
    "test": {
        "wave": Action(Pose((125, 150)), Pose((135, 215)), 6),
        "kick a ball": Action(
            Pose((-30, -20), (40, 60), (-40, -80)), Pose((40, 60), (-50, -40), (80, 85), lean=-18), 2, "ball at foot"
        ),
        "jumping jacks": Action(_STANDING, Pose((140, 155), (-140, -155), (28, 28), (-28, -28), lift=0.1), 4),
        "push up": Action(_PLANK, Pose((-75, 20), (-70, 25), (-80, -80), (-82, -82), 82), 4),
        "stand up": Action(_SEATED, _STANDING, 1, "stool"),
    },
}


def render_data_set(folder: Path, clips_per_class: int) -> None:
    """Write `videos/<class>/` and `splits/`; and for the test classes, `examples/<class>/` and `new/`."""
    for split, actions in ACTIONS.items():
        names = [f"{label}/{number}" for label in actions for number in range(clips_per_class)]
        for name in names:
            render_clip(folder / "videos" / f"{name}.mp4", actions[name.split("/")[0]], seed=name)
        write_file(folder / "splits" / f"{split}.list", "\n".join(names) + "\n")
    for label, action in ACTIONS["test"].items():
        for number in range(3):
            render_clip(folder / "examples" / label / f"{number}.mp4", action, seed=f"{label}/{number}")
        render_clip(folder / "new" / f"{label}.mp4", action, seed=f"new {label}")


def render_clip(path: Path, action: Action, seed: str) -> None:
    write_pictures(path, _pictures(action, random.Random(seed)), (_WIDTH, _HEIGHT), _RATE)


def write_pictures(path: Path, pictures: Iterator[Image.Image], size: tuple[int, int], rate: int) -> None:
    """A video that is already there is kept."""
    if path.exists():
        return
    with replacing(path) as partial, av.open(str(partial), "w", "mp4") as container:
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "threads": "1"})
        stream.codec_context.width, stream.codec_context.height = size
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())


def _pictures(action: Action, chance: random.Random) -> Iterator[Image.Image]:
    """Colours, size, place and timing differ from clip to clip."""
    width, height = _OVERSAMPLING * _WIDTH, _OVERSAMPLING * _HEIGHT
    wall, floor, shirt, trousers = (
        f"hsl({chance.randrange(360)}, {saturation}%, {lightness}%)"
        for saturation, lightness in ((35, 88), (18, 62), (65, 48), (35, 28))
    )
    body, hip_x, ground = height * chance.uniform(0.19, 0.23), width * chance.uniform(0.45, 0.55), 0.9 * height
    pace = chance.uniform(0.9, 1.1)
    for number in range(_FRAMES):
        share = (1 - math.cos(math.pi * action.swings * min(1, pace * number / (_FRAMES - 1)))) / 2
        picture = Image.new("RGB", (width, height), wall)
        canvas = ImageDraw.Draw(picture)
        canvas.rectangle((0, 0.8 * height, width, height), floor)
        draw_figure(canvas, action, share, body, complex(hip_x, ground), shirt, trousers)
        yield picture.reduce(_OVERSAMPLING)


def draw_figure(
    canvas: ImageDraw.ImageDraw,
    action: Action,
    share: float,
    body: float,
    place: complex,
    shirt: str,
    trousers: str,
    facing: int = 1,
) -> None:
    """Points are complex numbers, in body lengths from the hip, with y downwards. A `facing` of -1 mirrors them."""

    def towards(start: float, end: float) -> complex:
        return 1j * cmath.exp(-1j * math.radians(start + share * (end - start)))

    def limb(root: complex, start: Limb, end: Limb, length: float) -> list[complex]:
        joint = root + length * towards(start[0], end[0])
        return [root, joint, joint + length * towards(start[1], end[1])]

    first, last = action.start, action.end
    neck = 1.05 * towards(180 - first.lean, 180 - last.lean)
    near_arm, far_arm = limb(neck, first.near_arm, last.near_arm, 0.55), limb(neck, first.far_arm, last.far_arm, 0.55)
    near_leg, far_leg = limb(0, first.near_leg, last.near_leg, 0.7), limb(0, first.far_leg, last.far_leg, 0.7)
    lowest = max(point.imag for point in near_arm + far_arm + near_leg + far_leg)
    floor = 1j * (lowest + first.lift + share * (last.lift - first.lift))

    def stroke(points: list[complex], colour: str, thickness: float) -> None:
        offsets = (body * (point - floor) for point in points)
        pixels = [(place.real + facing * offset.real, place.imag + offset.imag) for offset in offsets]
        canvas.line(pixels, colour, round(body * thickness))
        for centre in pixels:
            canvas.circle(centre, body * thickness / 2, colour)

    if action.prop == "stool":
        stroke([floor + corner for corner in (-0.35, -0.3 - 0.55j, 0.3 - 0.55j, 0.35)], "saddlebrown", 0.14)
    for points, colour, thickness in (
        *((far_arm, shirt, 0.2), (far_leg, trousers, 0.26), (near_leg, trousers, 0.26), ([0j, neck], shirt, 0.42)),
        *(
            ([1.42 * neck], "tan", 0.52),
            (near_arm, shirt, 0.2),
            (near_arm[2:], "tan", 0.24),
            (far_arm[2:], "tan", 0.24),
        ),
    ):
        stroke(points, colour, thickness)
    if action.prop == "barbell":
        ends = [1j * near_arm[2].imag + side for side in (-1, 1)]
        for points, thickness in ((ends, 0.07), (ends[:1], 0.45), (ends[1:], 0.45)):
            stroke(points, "dimgrey", thickness)
    elif action.prop in ("ball in hand", "ball at foot"):
        ball = near_arm[2] if action.prop == "ball in hand" else floor + 0.8 - 0.15j + share**3 * (0.9 - 1.3j)
        stroke([ball], "orangered", 0.42)
