"""Finding clips in folders: video files, and folders of extracted frames."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import normalize_unicode, walk
from cpde_core.io.pictures import is_picture
from cpde_core.io.splits import class_key
from cpde_video.data.clip_lists import ListedClip
from cpde_video.data.names import clip_stem, is_video, youtube_id

# The CVDF copy of Kinetics keeps here the files that supersede damaged ones.
_REPLACEMENTS = "replacement"


def clips_under(root: Path, frame_folder_depth: int = 1) -> Iterator[Path]:
    """A folder of pictures alone is one clip, if it lies at least `frame_folder_depth` below the root."""
    for folder, folders, files in walk(root):
        videos = [folder / name for name in files if is_video(name)]
        yield from videos
        is_deep_enough = len(folder.parts) - len(root.parts) >= frame_folder_depth
        if is_deep_enough and not videos and not folders and sum(is_picture(Path(name)) for name in files) > 1:
            yield folder


class ClipFinder:
    """Matches listed names to files, and never gives one class's file for another's."""

    def __init__(self, root: Path, labels: Iterable[str]) -> None:
        self._root = root
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_id: dict[str | None, list[Path]] = defaultdict(list)
        for path in clips_under(root):
            stem = clip_stem(path.name)
            self._by_stem[stem].append(path)
            self._by_id[youtube_id(stem)].append(path)
        folders = {path.parent for paths in self._by_stem.values() for path in paths}
        keys = set(map(class_key, labels))
        # Every folder beside a class's folder is some class's folder, listed or not.
        shelves = {folder.parent for folder in folders if class_key(folder.name) in keys and folder != root}
        self._class_of = {
            folder: class_key(folder.name)
            for folder in folders
            if folder.parent in shelves and folder.name != _REPLACEMENTS
        }

    def find(self, clip: ListedClip) -> Path | None:
        written = self._root / clip.name
        *folders, name = clip.name.split("/")
        stem = clip_stem(name.strip())
        identity = youtube_id(stem)
        owners = {class_key(clip.label), *map(class_key, folders[-1:])}
        candidates = [
            path
            for path in (self._by_id[identity] if identity else self._by_stem[stem])
            if path.parent not in self._class_of or self._class_of[path.parent] in owners
        ]
        if not candidates:
            return written if written.is_file() else None

        def fit(path: Path) -> tuple[bool, ...]:
            return (
                _REPLACEMENTS in path.parts[len(self._root.parts) : -1],
                clip_stem(path.name) == stem,
                path == written,
                path.parent == written.parent,
                class_key(path.parent.name) in owners,
                normalize_unicode(path.name) == name,
            )

        if len(candidates) == 1:
            return candidates[0]
        best_fit = max(map(fit, candidates))
        best = [path for path in candidates if fit(path) == best_fit]
        # Copies of a YouTube clip are the same clip. Other namesakes in different folders need not be.
        if not identity and len({path.parent for path in best}) > 1:
            raise CpdeError(f"{clip.name} could be any of {some_of(best)}. Narrow data.root, or list its full path.")
        return max(best, key=Path.is_file)
