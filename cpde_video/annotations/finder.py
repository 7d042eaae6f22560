"""Finding the videos that an annotation file names, often by their paths on another machine."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import normalize_unicode, walk
from cpde_video.data.names import clip_stem, is_video

MAX_NAMED = 50


class VideosNotFound(CpdeError):
    """`missing` names match no video. Each `ambiguous` entry says what a name could be."""

    def __init__(self, missing: Iterable[str], ambiguous: Iterable[str] = ()) -> None:
        self.missing, self.ambiguous = list(dict.fromkeys(missing)), list(dict.fromkeys(ambiguous))
        super().__init__(self.missing, self.ambiguous)

    def __str__(self) -> str:
        problems = [f"Cannot find {some_of(self.missing, MAX_NAMED)}."] if self.missing else []
        if self.ambiguous:
            problems.append(f"Cannot tell which video is meant: {some_of(self.ambiguous, MAX_NAMED)}.")
        return " ".join([*problems, "Put the videos beside the annotations, or give their folder with --videos."])


class VideoFinder:
    """Looks under `videos`, then in the annotation files' `folder` and one level down."""

    def __init__(self, folder: Path, videos: Path | None = None) -> None:
        self._folder, self._videos = folder, videos

    def find(self, names: Iterable[str]) -> dict[str, Path]:
        """Each name's video. One error lists all that are missing or ambiguous."""
        matches = {name: self.matches(name) for name in dict.fromkeys(names)}
        found = {name: paths[0] for name, paths in matches.items() if len(paths) == 1}
        ambiguous = [f"{name} ({' or '.join(map(str, paths[:3]))})" for name, paths in matches.items() if paths[1:]]
        ambiguous += _namesakes(found)
        if ambiguous or len(found) < len(matches):
            raise VideosNotFound((name for name, paths in matches.items() if not paths), ambiguous)
        return found

    def matches(self, name: str) -> list[Path]:
        """The videos that fit a name best."""
        written = _as_path(name)
        roots = [self._videos, self._folder] if self._videos else [self._folder]
        for path in (*(root / written for root in roots), Path(written)):
            # Unlike `Path.exists`, this is false for a name that is too long.
            if os.path.exists(path):  # noqa: PTH110
                return [path]
        key = _name_key(written.name)
        candidates = self._under_videos.get(key) or self._nearby.get(key, [])
        if written.parent.name and not self._videos and os.path.isdir(self._folder / written.parent):  # noqa: PTH112
            # The folder is here, so a namesake in another one is another recording.
            candidates = [path for path in candidates if path.parent.samefile(self._folder / written.parent)]
        fits = {path: self._fit(written, path) for path in candidates}
        best = max(fits.values(), default=None)
        return [path for path, fit in fits.items() if fit == best]

    def _fit(self, written: PurePosixPath, path: Path) -> tuple[int, bool, bool, bool]:
        pairs = zip(reversed(written.parent.parts), reversed(path.absolute().parent.parts), strict=False)
        same = [theirs.casefold() == normalize_unicode(ours).casefold() for theirs, ours in pairs]
        name = normalize_unicode(path.name)
        shared_folders = [*same, False].index(False)
        return shared_folders, name == written.name, name.lower() == written.name.lower(), path.parent == self._folder

    @cached_property
    def _under_videos(self) -> dict[str, list[Path]]:
        return _index(self._videos) if self._videos else {}

    @cached_property
    def _nearby(self) -> dict[str, list[Path]]:
        return _index(self._folder, depth=1)


def _as_path(name: str) -> PurePosixPath:
    return PurePosixPath(normalize_unicode(name).replace("\\", "/"))


def _name_key(name: str) -> str:
    """What survives conversion to another format, and an upload, which rewrites spaces and drops punctuation."""
    return re.sub(r"[^-\w.]", "", clip_stem(name).strip().replace(" ", "_")).casefold()


def _index(root: Path, depth: int | None = None) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for folder, folders, files in walk(root):
        if len(folder.parts) - len(root.parts) == depth:
            folders.clear()
        for name in filter(is_video, files):
            index[_name_key(name)].append(folder / name)
    return index


def _namesakes(found: dict[str, Path]) -> Iterator[str]:
    """`day1/a.mp4` and `day2/a.mp4` cannot both be the only `a.mp4` here."""
    folders = {name: (path, _as_path(name).parent.name.casefold()) for name, path in found.items()}
    claims = Counter(path for path, folder in set(folders.values()) if folder not in ("", ".."))
    for name, (path, folder) in folders.items():
        if claims[path] > 1 and folder != normalize_unicode(path.absolute().parent.name).casefold():
            yield f"{name} (only {path} has that name, and another video is called so too)"
