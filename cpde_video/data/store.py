"""The frame store: a few JPEG frames of every clip of a data set, read one clip at a time."""

from pathlib import Path

from pydantic import PositiveInt

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.blobs import BlobFile
from cpde_core.io.formats import Header
from cpde_core.io.splits import Split, class_key
from cpde_core.settings import Settings
from cpde_video.decoding.clip import Clip


class StoredClip(Settings):
    split: Split
    label: str
    name: str
    group: str | None
    digest: str


class MissingClip(Settings):
    split: Split
    label: str
    name: str
    reason: str


class StoreHeader(Header):
    FORMAT = "cpde frame store"
    VERSION = 1

    frames: PositiveInt
    short_side: PositiveInt
    # Both are empty until the first extraction ends.
    clips: list[StoredClip] = []  # noqa: RUF012
    missing: list[MissingClip] = []  # noqa: RUF012


class FrameStore:
    def __init__(self, folder: Path, header: StoreHeader, read_only: bool = False) -> None:
        self.folder = folder
        self.header = header
        self.blobs = BlobFile(folder / "frames.sqlite", read_only)

    @staticmethod
    def read_header(folder: Path) -> StoreHeader | None:
        path = folder / "store.json"
        return StoreHeader.loads(path.read_bytes(), path) if path.is_file() else None

    @classmethod
    def open(cls, folder: Path) -> "FrameStore":
        if (header := cls.read_header(folder)) is None:
            raise CpdeError(f"{folder} is not a frame store. Make one with `cpde extract-frames`.")
        if not header.clips:
            raise CpdeError(f"The extraction into {folder} has not finished. Run `cpde extract-frames` again.")
        return cls(folder, header, read_only=True)

    def clips(self, split: Split) -> list[StoredClip]:
        """A class that has lost every clip is an error, since episodes without it are another benchmark."""
        clips = [clip for clip in self.header.clips if clip.split == split]
        present = {class_key(clip.label) for clip in clips}
        lost = [clip.label for clip in self.missing(split) if class_key(clip.label) not in present]
        if lost:
            counts = some_of(f"{label!r} has 0 of its {lost.count(label)} clips" for label in dict.fromkeys(lost))
            raise CpdeError(
                f"In the {split} split, {counts}. See {self.folder / 'missing.csv'}; "
                "add the clips, or take the class off the list, and extract again."
            )
        if not clips:
            raise CpdeError(f"{self.folder} has no {split} split. Extract again with a {split} list.")
        return clips

    def missing(self, split: Split) -> list[MissingClip]:
        return [clip for clip in self.header.missing if clip.split == split]

    def read(self, digest: str) -> Clip:
        clip = Clip.unpack(self.blobs.get(digest) or b"")
        if clip.digest() != digest:
            raise CpdeError(f"The frames in {self.blobs.path} are damaged. Delete that file and extract again.")
        return clip
