"""CIFAR-100 as torchvision downloads it. Its files are pickles, which are read without running anything they name."""

import io
import pickle
from pathlib import Path
from typing import Any

from cpde_core.errors import CpdeError
from cpde_image.data.entry import ImageEntry

_IMAGE_BYTES = 3 * 32 * 32


class _ArrayParts:
    """Stands in for NumPy, which would trust a file to say what its bytes are, and keeps only what it is given."""

    def __init__(self, *parts: object) -> None:
        self.parts = parts

    def __setstate__(self, parts: tuple[object, ...]) -> None:
        self.parts = parts


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_ArrayParts]:
        if module.split(".")[0] != "numpy":
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return _ArrayParts


def find_cifar(root: Path) -> Path | None:
    folders = (root, root / "cifar-100-python")
    return next((each for each in folders if all((each / name).is_file() for name in ("meta", "train", "test"))), None)


def list_cifar(folder: Path) -> list[ImageEntry]:
    """Both of CIFAR's own parts, as the few-shot benchmarks split by class instead."""
    try:
        names = list(map(_text, _unpickle((folder / "meta").read_bytes())["fine_label_names"]))
        return _list_part(folder / "train", names) + _list_part(folder / "test", names)
    except (pickle.UnpicklingError, AttributeError, EOFError, LookupError, TypeError, ValueError) as error:
        raise CpdeError(f"{folder} is damaged, or is not CIFAR-100's Python version ({error}).") from error


def _list_part(path: Path, names: list[str]) -> list[ImageEntry]:
    content = path.read_bytes()
    values = _unpickle(content)
    [pixels] = (part for part in values["data"].parts if isinstance(part, bytes | bytearray))
    if len(pixels) != len(values["fine_labels"]) * _IMAGE_BYTES:
        raise ValueError(f"{path.name} does not have one image for each label")
    start = content.index(pixels)
    return [
        ImageEntry(names[label], path, offset=start + row * _IMAGE_BYTES)
        for row, label in enumerate(values["fine_labels"])
    ]


def _unpickle(content: bytes) -> dict[str, Any]:
    return {_text(key): value for key, value in _DataUnpickler(io.BytesIO(content), encoding="bytes").load().items()}


def _text(value: str | bytes) -> str:
    """Python 2 wrote the files, so their strings come as bytes."""
    return value if isinstance(value, str) else value.decode("latin-1")
