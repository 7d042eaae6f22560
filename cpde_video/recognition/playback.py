"""A clip as a small looping picture, for a page that opens offline."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from cpde_core.reports.pages import animation_address
from cpde_video.decoding.frames import Frames
from cpde_video.features.preprocessing import Preprocessing

PLAYED_FRAMES = 40

_LONGEST_SIDE = 560
_OUTLINE = (255, 190, 60)
_USUAL_SECONDS, _LONGEST_SECONDS = 2.5, 8.0


@dataclass(frozen=True)
class Playback:
    pictures: list[np.ndarray]
    seconds: float | None

    @property
    def address(self) -> str:
        """Long clips are played faster."""
        return animation_address(self.pictures, min(self.seconds or _USUAL_SECONDS, _LONGEST_SECONDS))


def spotlight(preprocessing: Preprocessing, frames: Frames, footage: Frames) -> Playback:
    """`footage`, with all dimmed but the part that the model takes of `frames`."""
    height, width = frames.pixels[0].shape[:2]
    scale = _LONGEST_SIDE / max(width * frames.pixel_aspect, height)
    size = max(1, round(scale * width * frames.pixel_aspect)), max(1, round(scale * height))
    box = preprocessing.used_box(frames).numpy() * np.tile([size[0] / width, size[1] / height], 2)
    left, top, right, bottom = box.round().astype(int).tolist()
    pictures = []
    for pixels in footage.pixels:
        whole = Image.fromarray(pixels).resize(size, reducing_gap=2)
        picture = whole.point(lambda level: level // 2)
        picture.paste(whole.crop((left, top, right, bottom)), (left, top))
        ImageDraw.Draw(picture).rectangle(
            (left, top, max(left, right - 1), max(top, bottom - 1)), outline=_OUTLINE, width=2
        )
        pictures.append(np.asarray(picture))
    return Playback(pictures, footage.seconds)
