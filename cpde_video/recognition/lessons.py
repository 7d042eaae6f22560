"""The labelled clips that a user teaches with: class folders, or a table of time ranges."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import normalize_unicode, visible_entries
from cpde_core.io.lists import Row, read_table
from cpde_core.io.splits import class_key
from cpde_video.data.names import is_video
from cpde_video.data.search import clips_under
from cpde_video.decoding.source import VideoRange

logger = logging.getLogger(__name__)

_TIME = re.compile(r"(?:(?:(\d+):)?([0-5]?\d):(?=[0-5]\d))?((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d\d?)?) ?s?")


@dataclass(frozen=True)
class LabeledClip:
    label: str
    source: Path | VideoRange

    @property
    def name(self) -> str:
        """Without its folders, which a shared recogniser should not give away."""
        if isinstance(self.source, VideoRange):
            return normalize_unicode(str(replace(self.source, path=Path(self.source.path).name)))
        return normalize_unicode(self.source.name)


def read_lessons(location: Path) -> list[LabeledClip]:
    if not location.exists():
        raise CpdeError(f"There is no folder or file {location}.")
    if location.is_file() and is_video(location.name):
        raise CpdeError(f"{location} is one video. Give a folder that holds a folder of clips for each class.")
    return _from_folders(location) if location.is_dir() else _from_table(location)


def _from_folders(root: Path) -> list[LabeledClip]:
    entries = visible_entries(root)
    lessons = []
    for folder in filter(Path.is_dir, entries):
        clips = list(clips_under(folder))
        if not clips:
            logger.warning("%s holds no videos, so it is not a class.", folder)
        lessons += [LabeledClip(normalize_unicode(folder.name), clip) for clip in clips]
    if not lessons:
        raise CpdeError(f"{root} has no class folders with videos. Arrange it as {root}/<class>/<clip>.mp4.")
    if loose := [entry.name for entry in entries if entry.is_file() and is_video(entry.name)]:
        logger.warning("Left out, as they are in no class folder: %s.", some_of(loose))
    return lessons


def _from_table(path: Path) -> list[LabeledClip]:
    rows = read_table(path, {"path", "label"}.issubset)
    if not rows:
        raise CpdeError(f"{path} needs the header path,start,end,label and a row for each example.")
    if not {"start", "end"} <= set(rows[0].cells) and set(rows[0].cells) - {"path", "label", ""}:
        raise CpdeError(f"{path} has the columns {some_of(rows[0].cells)}. Name the times `start` and `end`.")
    spelling: dict[str, str] = {}
    lessons = []
    for row in rows:
        name, label = row.cells["path"], " ".join(row.cells["label"].split())
        if not name or not label:
            raise CpdeError(f"{row.place} needs both a path and a label.")
        lessons.append(
            LabeledClip(spelling.setdefault(class_key(label), label), _source(row, _locate(path.parent, name)))
        )
    return lessons


def _locate(table_folder: Path, name: str) -> Path:
    """Relative to the table or else to the working folder, with accents in either Unicode form."""
    written = Path(name.replace("\\", "/"))
    for path in (table_folder / written, written):
        if path.exists():
            return path
        neighbours = visible_entries(path.parent) if path.parent.is_dir() else []
        if match := next((entry for entry in neighbours if normalize_unicode(entry.name) == path.name), None):
            return match
    return table_folder / written


def _source(row: Row, video: Path) -> Path | VideoRange:
    if not row.cells.get("start") and not row.cells.get("end"):
        return video
    start, end = _seconds(row, "start"), _seconds(row, "end")
    if start >= end:
        raise CpdeError(f"{row.place}: the end, {end:g} s, must come after the start, {start:g} s.")
    return VideoRange(video, start, end)


def _seconds(row: Row, column: str) -> float:
    text = row.cells[column]
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise CpdeError(f"{row.place}: {text!r} could be a decimal or thousands. Write the {column} without a comma.")
    if not (match := _TIME.fullmatch(text.replace(",", "."))):
        raise CpdeError(f"{row.place}: the {column} {text!r} is not a time. Write 75.5, 1:15.5 or 0:01:15.5.")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds
