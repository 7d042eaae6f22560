"""Images decoded once, into a memory-mapped array in the cache."""

import json
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cpde_core.errors import CpdeError
from cpde_core.io.cache import cache_entry
from cpde_core.io.files import replacing, stamp, write_file
from cpde_core.parallel import core_count, ordered_map
from cpde_core.reports.progress import progress
from cpde_image.data.entry import ImageEntry

logger = logging.getLogger(__name__)

# Change this with anything that changes the pixels of a given file, or the cache will give stale ones.
_DECODING = "whole picture, bicubic, 1"


@dataclass(frozen=True)
class ImageArray:
    """The readable images of a list, as uint8 [N, size, size, 3] in the file at `path`."""

    path: Path
    size: int
    labels: list[str]
    damaged: list[str]  # a message for each image that was left out

    def pixels(self) -> np.ndarray:
        return np.memmap(self.path, np.uint8, "r", shape=(len(self.labels), self.size, self.size, 3))


def decode_images(entries: Sequence[ImageEntry], size: int) -> ImageArray:
    files = {path: (path.absolute(), path.exists() and stamp(path)) for path in {entry.path for entry in entries}}
    key = _DECODING, size, [(files[entry.path], entry.box, entry.offset) for entry in entries]
    path = cache_entry(f"images-{len(entries)}-at-{size}", ".rgb", key)
    notes_path = path.with_suffix(".json")
    if not (path.exists() and notes_path.exists()):
        write_file(notes_path, json.dumps(_write_pixels(path, entries, size)))
    damaged = json.loads(notes_path.read_bytes())
    for message in damaged.values():
        logger.warning("%s It is left out.", message)
    labels = [entry.label for row, entry in enumerate(entries) if str(row) not in damaged]
    if lost := {entry.label for entry in entries} - set(labels):
        raise CpdeError(f"No image of the class {min(lost)!r} can be read.")
    return ImageArray(path, size, labels, list(damaged.values()))


def _write_pixels(path: Path, entries: Sequence[ImageEntry], size: int) -> dict[int, str]:
    def decode(entry: ImageEntry) -> bytes | CpdeError:
        try:
            return entry.read().resize((size, size), reducing_gap=3).tobytes()
        except CpdeError as error:
            return error

    damaged = {}
    with replacing(path) as partial, partial.open("wb") as file, ThreadPoolExecutor(core_count()) as executor:
        results = ordered_map(executor, decode, entries, 256)
        for row, result in enumerate(progress(results, "Decoding", "images", total=len(entries))):
            if isinstance(result, CpdeError):
                damaged[row] = str(result)
            else:
                file.write(result)
    return damaged
