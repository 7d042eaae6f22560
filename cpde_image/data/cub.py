"""CUB-200-2011's bounding boxes (Wah et al. 2011), which the papers crop to."""

from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.io.lists import read_lines


def read_boxes(root: Path) -> dict[str, tuple[float, ...]]:
    """Boxes by `class/file`, or none where the index files are not beside `images/`."""
    for folder in (root, root / "CUB_200_2011", root.resolve().parent):
        names, boxes = folder / "images.txt", folder / "bounding_boxes.txt"
        if names.is_file() and boxes.is_file():
            try:
                name_of = dict(line.split(maxsplit=1) for line in read_lines(names).values())
                rows = map(str.split, read_lines(boxes).values())
                return {name_of[number]: tuple(map(float, (x, y, w, h))) for number, x, y, w, h in rows}
            except (KeyError, ValueError) as error:
                raise CpdeError(f"{boxes} and {names} are damaged, or do not match ({error}).") from error
    return {}
