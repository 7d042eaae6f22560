"""Which clips make up a data set, and where each one's file is."""

import re
from dataclasses import dataclass
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.io.folders import class_names_on_path, normalize_unicode
from cpde_core.io.lists import find_lists
from cpde_core.io.splits import SPLITS, Split, check_disjoint, class_key, split_classes
from cpde_video.data.clip_lists import ListedClip, read_clip_list
from cpde_video.data.cmn import cmn_lists
from cpde_video.data.finder import ClipFinder
from cpde_video.data.names import clip_stem, is_surely_youtube_id, source_video, youtube_id
from cpde_video.data.search import clips_under

# Folders that divide a data set, such as `videos_train`, rather than name a class.
_DIVISION = re.compile(r"(videos?|frames|rawframes)?_?(train|val|test)?(_\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class CatalogueEntry:
    split: Split
    label: str
    name: str
    group: str | None
    path: Path | None  # None if the file is not there


def build_catalogue(root: Path, splits: str | None, seed: int) -> list[CatalogueEntry]:
    """`splits` is `cmn`, a folder or pattern of lists, one table, or None to go by class folders."""
    lists = _read_lists(root, splits, seed)
    check_disjoint({split: {clip.label for clip in clips} for split, clips in lists.items()})
    labels = dict.fromkeys(clip.label for clips in lists.values() for clip in clips)
    spelling = {class_key(label): label for label in reversed(labels)}
    finder = ClipFinder(root, [clip for clips in lists.values() for clip in clips]) if splits else None
    entries: dict[object, CatalogueEntry] = {}
    for split, clips in lists.items():
        for clip in clips:
            path = finder.find(clip) if finder else root / clip.name
            label, name = spelling[class_key(clip.label)], normalize_unicode(clip.name)
            entry = CatalogueEntry(split, label, name, clip.group or source_video(name), path)
            first = entries.setdefault(_identity(entry), entry)
            if first.label != label:
                raise CpdeError(
                    f"One clip is listed twice: {first.name} as {first.label!r} in the {first.split} split, "
                    f"and {name} as {label!r} in the {split} split. Remove one."
                )
    if not any(entry.path for entry in entries.values()):
        example = next(iter(entries.values())).name
        raise CpdeError(f"None of the {len(entries)} listed clips, such as {example}, is under {root}.")
    return list(entries.values())


def _identity(entry: CatalogueEntry) -> object:
    """A YouTube id means one clip wherever it lies."""
    identity = youtube_id(clip_stem(entry.name.rpartition("/")[2]))
    if identity and is_surely_youtube_id(identity):
        return identity
    return entry.path or (entry.label, entry.name)


def _read_lists(root: Path, splits: str | None, seed: int) -> dict[Split, list[ListedClip]]:
    if splits and not Path(splits).is_file():
        files = cmn_lists() if splits == "cmn" else find_lists(Path(splits))
        return {split: read_clip_list(path) for split, path in files.items()}
    clips = read_clip_list(Path(splits)) if splits else _list_class_folders(root)
    if any(named := {clip.split for clip in clips}):
        if unknown := [name for name in named if not (name or "").startswith(SPLITS)]:
            raise CpdeError(f"The `split` column of {splits} must say train, val or test, not {unknown[0]!r}.")
        return {split: [clip for clip in clips if (clip.split or "").startswith(split)] for split in SPLITS}
    keys = split_classes({class_key(clip.label) for clip in clips}, seed)
    split_of = {key: split for split in SPLITS for key in keys[split]}
    return {split: [clip for clip in clips if split_of[class_key(clip.label)] == split] for split in SPLITS}


def _list_class_folders(root: Path) -> list[ListedClip]:
    clips = []
    for path in clips_under(root, frame_folder_depth=2):
        if names := class_names_on_path(path.parent, root, _DIVISION):
            clips.append(ListedClip(names[0], path.relative_to(root).as_posix()))
    return clips
