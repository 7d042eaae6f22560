"""CIFAR-100 as torchvision downloads it.

Its files are pickles, and loading a pickle can run code. So their opcodes are only read, never executed.
"""

import pickletools
from collections import defaultdict
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_image.data.entry import ImageEntry

_IMAGE_BYTES = 3 * 32 * 32
_KEYS = {
    "data",
    "fine_labels",
    "coarse_labels",
    "filenames",
    "batch_label",
    "fine_label_names",
    "coarse_label_names",
}
_RAW_BYTES = {"BINSTRING", "BINBYTES", "BINBYTES8", "BYTEARRAY8"}
_VALUES = _RAW_BYTES | {
    "SHORT_BINSTRING",
    "SHORT_BINBYTES",
    "BINUNICODE",
    "SHORT_BINUNICODE",
    "BININT",
    "BININT1",
}


def find_cifar(root: Path) -> Path | None:
    folders = (root, root / "cifar-100-python")
    return next((each for each in folders if all((each / name).is_file() for name in ("meta", "train", "test"))), None)


def list_cifar(folder: Path) -> list[ImageEntry]:
    """Both of CIFAR's own parts, as the few-shot benchmarks split by class instead."""
    entries = []
    try:
        names = _scan(folder / "meta")[0]["fine_label_names"]
        for path in (folder / "train", folder / "test"):
            values, start, length = _scan(path)
            if length != len(values["fine_labels"]) * _IMAGE_BYTES:
                raise ValueError(f"{path.name} does not have one image for each label")
            offsets = range(start, start + length, _IMAGE_BYTES)
            entries += [
                ImageEntry(str(names[int(label)]), path, offset=offset)
                for label, offset in zip(values["fine_labels"], offsets, strict=True)
            ]
    except (ValueError, IndexError) as error:
        raise CpdeError(f"{folder} is damaged, or is not CIFAR-100's Python version ({error}).") from error
    return entries


def _scan(path: Path) -> tuple[dict[str, list[str | int]], int, int]:
    """The plain values that follow each key, and the start and length of the pixels."""
    values: dict[str, list[str | int]] = defaultdict(list)
    key, start, length = "", 0, 0
    with path.open("rb") as file:
        for opcode, argument, _ in pickletools.genops(file):
            if argument is None or opcode.name not in _VALUES:
                continue
            if opcode.name in _RAW_BYTES and len(argument) >= _IMAGE_BYTES:
                start, length = file.tell() - len(argument), len(argument)
                continue
            value = argument.decode("latin-1") if isinstance(argument, bytes) else argument
            if value in _KEYS:
                key = value
            else:
                values[key].append(value)
    return values, start, length
