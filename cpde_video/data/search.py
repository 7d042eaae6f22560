"""Finding clips in folders: video files, and folders of extracted frames."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cpde_core.errors import some_of
from cpde_core.io.folders import walk
from cpde_core.io.pictures import PICTURE_SUFFIXES
from cpde_video.data.names import is_video, suffix_of
from cpde_video.decoding.video_file import holds_video

logger = logging.getLogger(__name__)

_TEXTS = ".ass .boris .csv .eaf .html .json .jsonl .list .log .md .py .srt .tsv .txt .vtt .xml .xmp .yaml .yml"
_OTHERS = ".aac .cpde .flac .h5 .heic .m4a .mat .mp3 .npy .npz .pdf .pkl .pt .thm .wav .xlsx .zip"
_NEVER_VIDEO = frozenset(f"{_TEXTS} {_OTHERS}".split()) | PICTURE_SUFFIXES
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini")
# Once this many files with a suffix have been opened and none was a video, the rest are taken to be the same.
_MAX_FRUITLESS_PROBES = 200
_MAX_NAMED = 10


def clips_under(root: Path, frame_folder_depth: int = 1) -> Iterator[Path]:
    """The clips under one folder, and then one warning that names what was skipped."""
    search = ClipSearch()
    yield from search.clips_under(root, frame_folder_depth)
    search.report(root)


def clips_in(path: Path) -> list[Path]:
    """A folder's clips. Anything else, an empty folder too, stays as it is, to be read or reported."""
    return (list(clips_under(path, frame_folder_depth=0)) if path.is_dir() else []) or [path]


class ClipSearch:
    """Goes through any number of folders, and remembers what it skips."""

    def __init__(self) -> None:
        self._skipped: Counter[str] = Counter()  # by suffix
        self._examples: dict[str, list[Path]] = {}
        self._fruitless: Counter[str] = Counter()
        self._fruitful: set[str] = set()

    def clips_under(self, root: Path, frame_folder_depth: int = 1) -> Iterator[Path]:
        """A folder of pictures alone is one clip, if it lies at least `frame_folder_depth` below the root."""
        for folder, folders, files in walk(root):
            videos = dict.fromkeys(name for name in files if is_video(name) or self._holds_video(folder, name))
            yield from (folder / name for name in videos)
            others = [name for name in files if name not in videos and name not in _SYSTEM_FILES]
            is_deep_enough = len(folder.parts) - len(root.parts) >= frame_folder_depth
            not_pictures = [name for name in others if suffix_of(name) not in PICTURE_SUFFIXES]
            if is_deep_enough and not videos and not folders and len(others) - len(not_pictures) > 1:
                yield folder
                others = not_pictures
            # Subtitles, thumbnails and notes that bear a video's name belong to it.
            owners = videos.keys() | set(map(_stem, videos))
            for name in others:
                if not (suffix_of(name) in _NEVER_VIDEO and _stem(name) in owners):
                    self._skip(folder, name)

    def report(self, root: Path) -> None:
        """Rare kinds come first, as they are the likeliest surprises."""
        if self._skipped.total() <= _MAX_NAMED:
            names = [str(path.relative_to(root)) for paths in self._examples.values() for path in paths]
        else:
            names = [
                f"{self._examples[suffix][0].relative_to(root)}" + (f" and {count - 1:,} like it" if count > 1 else "")
                for suffix, count in sorted(self._skipped.items(), key=lambda item: item[1])
            ]
        if names:
            logger.warning("Skipped in %s, as no video that can be read: %s.", root, some_of(names, _MAX_NAMED))

    def _holds_video(self, folder: Path, name: str) -> bool:
        suffix = suffix_of(name)
        is_hopeless = self._fruitless[suffix] >= _MAX_FRUITLESS_PROBES and suffix not in self._fruitful
        if suffix in _NEVER_VIDEO or name in _SYSTEM_FILES or (suffix and is_hopeless):
            return False
        # Opening a pipe or a device would wait for ever.
        if (folder / name).is_file() and holds_video(folder / name):
            self._fruitful.add(suffix)
            return True
        self._fruitless[suffix] += 1
        return False

    def _skip(self, folder: Path, name: str) -> None:
        suffix = suffix_of(name)
        self._skipped[suffix] += 1
        if self._skipped[suffix] <= _MAX_NAMED:
            self._examples.setdefault(suffix, []).append(folder / name)


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name
