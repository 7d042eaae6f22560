"""Finding the videos that an annotation file names, often by their paths on another machine."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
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


class VideoFolder:
    """The videos under `root`, down to `depth` folders. They are listed when first asked for."""

    def __init__(self, root: Path, depth: int | None = None) -> None:
        self.root, self._depth = root, depth

    def called(self, name: str) -> list[Path]:
        return self._by_key.get(_name_key(name), [])

    @cached_property
    def _by_key(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for folder, folders, files in walk(self.root):
            if len(folder.parts) - len(self.root.parts) == self._depth:
                folders.clear()
            for name in filter(is_video, files):
                index[_name_key(name)].append(folder / name)
        return index


class VideoFinder:
    """Looks under `videos`, then in an annotation file's `folder` and one level down."""

    def __init__(self, folder: Path, videos: VideoFolder | None = None) -> None:
        self._folder, self._videos = folder, videos
        self._places = [place for place in (videos, VideoFolder(folder, depth=1)) if place]

    def find(self, names: Iterable[str]) -> dict[str, Path]:
        """Each name's video. One error lists all that are missing or ambiguous."""
        matches = {name: self.matches(name) for name in dict.fromkeys(names)}
        found = {name: paths[0] for name, paths in matches.items() if len(paths) == 1}
        ambiguous = [f"{name} ({' or '.join(map(str, paths[:3]))})" for name, paths in matches.items() if paths[1:]]
        ambiguous += _namesakes(found)
        if ambiguous or len(found) < len(matches):
            raise VideosNotFound((name for name, paths in matches.items() if not paths), ambiguous)
        return found

    def likeliest(self, names: Sequence[str]) -> str:
        """Of several names for one video, the first that fits one file, or else the first that fits any."""
        counts = {name: len(self.matches(name)) for name in names}
        return max(counts, key=lambda name: (counts[name] == 1, counts[name] > 0))

    def matches(self, name: str) -> list[Path]:
        """The videos that fit a name best."""
        written = _as_path(name)
        for path in (*(place.root / written for place in self._places), Path(written)):
            # Unlike `Path.exists`, this is false for a name that is too long.
            if written.name and os.path.exists(path):  # noqa: PTH110
                return [path]
        candidates = next(filter(None, (place.called(written.name) for place in self._places)), [])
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


def _as_path(name: str) -> PurePosixPath:
    return PurePosixPath(normalize_unicode(name).replace("\\", "/"))


def _name_key(name: str) -> str:
    """What survives conversion to another format, and an upload, which rewrites spaces and drops punctuation."""
    return re.sub(r"[^-\w.]", "", clip_stem(name).strip().replace(" ", "_")).casefold()


def _namesakes(found: dict[str, Path]) -> Iterator[str]:
    """`day1/a.mp4` and `day2/a.mp4` cannot both be the only `a.mp4` here."""
    folders = {name: (path, _as_path(name).parent.name.casefold()) for name, path in found.items()}
    claims = Counter(path for path, folder in set(folders.values()) if folder not in ("", ".."))
    for name, (path, folder) in folders.items():
        if claims[path] > 1 and folder != normalize_unicode(path.absolute().parent.name).casefold():
            yield f"{name} (only {path} has that name, and another video is called so too)"
