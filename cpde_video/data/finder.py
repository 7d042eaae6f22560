"""Matching the names in a split list to files."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import normalize_unicode
from cpde_core.io.splits import class_key
from cpde_video.data.clip_lists import ListedClip
from cpde_video.data.names import clip_stem, is_surely_youtube_id, youtube_id
from cpde_video.data.search import ClipSearch
from cpde_video.decoding.frame_folder import frame_files

# The CVDF copy of Kinetics keeps here the files that supersede damaged ones.
_REPLACEMENTS = "replacement"


class ClipFinder:
    """Matches listed names to files, and never gives one class's file for another's."""

    def __init__(self, root: Path, clips: Sequence[ListedClip]) -> None:
        self._root = root
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_id: dict[str | None, list[Path]] = defaultdict(list)
        self._in_any_case: dict[str, list[Path]] = defaultdict(list)
        self._listed = {(class_key(clip.label), _listed_stem(clip)) for clip in clips}
        # What is not listed is not missed, so skipped files go unmentioned.
        for path in ClipSearch().clips_under(root):
            stem = clip_stem(path.name)
            self._by_stem[stem].append(path)
            self._by_id[youtube_id(stem)].append(path)
            self._in_any_case[stem.casefold()].append(path)
        folders = {path.parent for paths in self._by_stem.values() for path in paths}
        keys = {key for key, _ in self._listed}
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
        stem = _listed_stem(clip)
        identity = youtube_id(stem)
        owners = {class_key(clip.label), *map(class_key, folders[-1:])}

        def may_be(path: Path) -> bool:
            return path.parent not in self._class_of or self._class_of[path.parent] in owners

        candidates = list(filter(may_be, self._by_id[identity] if identity else self._by_stem[stem]))
        if not candidates and not (identity and is_surely_youtube_id(identity)):
            # A clip that is listed in its own spelling is another clip.
            candidates = [
                path
                for path in filter(may_be, self._in_any_case[stem.casefold()])
                if (class_key(clip.label), clip_stem(path.name)) not in self._listed
            ]
        if not candidates:
            return written if written.is_file() or (written.is_dir() and frame_files(written)) else None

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


def _listed_stem(clip: ListedClip) -> str:
    return clip_stem(clip.name.rpartition("/")[2].strip())
