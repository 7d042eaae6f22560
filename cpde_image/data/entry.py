"""One image of a data set, before it is decoded."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from cpde_core.io.pictures import read_picture


@dataclass(frozen=True)
class ImageEntry:
    label: str
    path: Path
    box: tuple[float, ...] | None = None  # left, top, width, height
    # For files that hold many images: where this one's 32×32 colour planes begin.
    offset: int | None = None

    def read(self) -> Image.Image:
        if self.offset is not None:
            with self.path.open("rb") as file:
                file.seek(self.offset)
                return Image.merge("RGB", [Image.frombytes("L", (32, 32), file.read(1024)) for _ in "RGB"])
        picture = read_picture(self.path)
        if self.box is None:
            return picture
        left, top, width, height = self.box
        # A few of CUB's boxes reach past their image.
        right, bottom = min(left + width, picture.width), min(top + height, picture.height)
        return picture.crop((min(left, right - 1), min(top, bottom - 1), right, bottom))
