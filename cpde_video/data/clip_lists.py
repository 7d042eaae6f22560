"""The dialects of split list that researchers hold. `docs/data.md` shows each."""

import re
from dataclasses import dataclass
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.io.lists import Row, read_lines, read_table
from cpde_video.data.names import VIDEO_SUFFIXES, is_video

_CLIP_COLUMNS = ("path", "youtube_id", "filename", "file", "clip", "video")
_SUFFIX = "|".join(map(re.escape, sorted(VIDEO_SUFFIXES)))
_VIDEO_AND_LABEL = re.compile(rf'"?(.+?(?:{_SUFFIX}))"?[\s,;]+"?([^"]+)"?', re.IGNORECASE)
# mmaction2's frame lists put the number of frames before the label.
_PATH_AND_NUMBER = re.compile(r"(.+?)(?:[\s,;]+\d+)?[\s,;]+(\d+)")
_FRAME_LIST_END = re.compile(r"\s\d+\s+\d+$")
_NUMBERED_CLASS = re.compile(r"((?:train|val|test)\d+)//(.+)")


@dataclass(frozen=True)
class ListedClip:
    label: str
    name: str  # a path or a bare name, with `/` between folders
    group: str | None = None
    split: str | None = None  # from a table's `split` column


def read_clip_list(path: Path) -> list[ListedClip]:
    table = read_table(path, lambda columns: "label" in columns and not columns.isdisjoint(_CLIP_COLUMNS))
    if table is not None:
        clips = [_from_row(row) for row in table]
    else:
        lines = {number: line.replace("\\", "/") for number, line in read_lines(path).items()}
        clips = _from_labelled_paths(list(lines.values())) or [_from_path(path, *item) for item in lines.items()]
    if not clips:
        raise CpdeError(f"{path} lists no clips.")
    return clips


def _from_row(row: Row) -> ListedClip:
    cells = row.cells
    name = next(cells[column] for column in _CLIP_COLUMNS if column in cells).replace("\\", "/")
    if not name or not cells["label"]:
        raise CpdeError(f"{row.place} needs both a clip and a label.")
    return ListedClip(
        " ".join(cells["label"].split()), name, cells.get("group") or None, cells.get("split", "").lower() or None
    )


def _from_path(path: Path, number: int, line: str) -> ListedClip:
    """`class/clip`, or HyRSM's `val0//folder/class/clip`."""
    numbered = _NUMBERED_CLASS.fullmatch(line)
    name = numbered[2] if numbered else line
    label = _folder(name) or (numbered[1] if numbered else None)
    if not label or name.endswith("/") or _VIDEO_AND_LABEL.fullmatch(line):
        raise CpdeError(
            f"{path}, line {number}, is not understood: {line[:100]!r}. Write every line as `class/clip`, "
            "or every line as `path label`, or give a table with `path` and `label` columns."
        )
    return ListedClip(label, name)


def _from_labelled_paths(lines: list[str]) -> list[ListedClip] | None:
    """`path label`, if every line is so."""
    matches = [_VIDEO_AND_LABEL.fullmatch(line) or _PATH_AND_NUMBER.fullmatch(line) for line in lines]
    pairs = [(match[1], match[2].strip()) for match in matches if match]
    if len(pairs) < len(lines):
        return None
    links = {(_folder(name), label) for name, label in pairs}
    folders, labels = {folder for folder, _ in links}, {label for _, label in links}
    if len(links) == len(folders) == len(labels) > 1 and None not in folders and all(map(str.isdigit, labels)):
        # Numbers often start again in each split, so the folders name the classes better.
        return [ListedClip(_folder(name) or label, name) for name, label in pairs]
    if None not in folders and not any(
        is_video(name) or _FRAME_LIST_END.search(line) for (name, _), line in zip(pairs, lines, strict=True)
    ):
        return None  # `wave/take 1`: the number is part of the clip's name
    return [ListedClip(label, name) for name, label in pairs]


def _folder(name: str) -> str | None:
    parts = [part.strip() for part in name.split("/") if part not in ("", ".")]
    return parts[-2] if len(parts) > 1 else None
