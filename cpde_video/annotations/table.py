"""A plain table, with a row for each mark or clip."""

import logging
import re
from collections.abc import Collection
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.lists import Row, Table
from cpde_core.io.splits import class_key
from cpde_video.annotations.finder import MAX_NAMED, VideoFinder, VideosNotFound
from cpde_video.annotations.folders import labeled_clip
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, Mark
from cpde_video.annotations.times import has_decimal_commas, parse_seconds

logger = logging.getLogger(__name__)

# A column's own name wins over the others.
_COLUMNS = {
    "path": ("video", "file"),
    "label": ("behavior", "behaviour"),
    "start": ("from", "start_(s)"),
    "end": ("stop", "to", "end_(s)", "stop_(s)"),
    "subject": (),
}
# cpde's own tables put an apostrophe before text that a spreadsheet would run.
_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")


def is_plain_header(names: Collection[str]) -> bool:
    return all(any(name in names for name in (column, *_COLUMNS[column])) for column in ("path", "label"))


def range_labels(table: Table) -> frozenset[str]:
    """The `class_key` of each label in a table that has times."""
    labels, starts = ({column, *_COLUMNS[column]}.intersection(table.columns) for column in ("label", "start"))
    return frozenset(class_key(row.cells[name]) for row in table.rows for name in labels if starts)


def read_plain_table(path: Path, table: Table, finder: VideoFinder) -> Annotations:
    columns = _choose_columns(path, table.columns)
    rows = [
        Row(row.place, {column: _FORMULA_GUARD.sub("", row.cells[name]) for column, name in columns.items()})
        for row in table.rows
    ]
    decimal_commas = has_decimal_commas(row.cells.get(column, "") for row in rows for column in ("start", "end"))
    marks = [_mark(row, decimal_commas) for row in rows]
    found = _find_most([row.cells["path"] for row in rows], finder)
    clips, videos = [], []
    for row, mark in zip(rows, marks, strict=True):
        if not (video := found.get(row.cells["path"])):
            continue
        if row.cells["label"] and not mark:
            clips.append(labeled_clip(row.cells["label"], video))
        else:
            videos.append(AnnotatedVideo(video, (mark,) if mark else ()))
    return Annotations(tuple(clips), tuple(videos))


def _choose_columns(path: Path, names: Collection[str]) -> dict[str, str]:
    columns = {}
    for column, others in _COLUMNS.items():
        present = [column] if column in names else [name for name in others if name in names]
        if len(present) > 1:
            raise CpdeError(f"{path} has the columns {' and '.join(present)}. Name the one to use `{column}`.")
        if present:
            columns[column] = present[0]
    # Times under unknown names must not make every row a whole file.
    if not {"start", "end"} <= set(columns) and set(names) - {columns["path"], columns["label"], "subject", ""}:
        raise CpdeError(f"{path} has the columns {some_of(names)}. Name the times `start` and `end`.")
    return columns


def _mark(row: Row, decimal_commas: bool) -> Mark | None:
    """None for a row without times: a clip if it has a label, and otherwise a video with no marks."""
    cells = row.cells
    has_times = cells.get("start") or cells.get("end")
    if not cells["path"] or (not cells["label"] and (has_times or "start" not in cells)):
        raise CpdeError(f"{row.place} needs both a path and a label.")
    if not has_times:
        return None
    start, end = (parse_seconds(cells[column], row.place, column, decimal_commas) for column in ("start", "end"))
    if start > end:
        raise CpdeError(f"{row.place}: the end, {end:g} s, must come after the start, {start:g} s.")
    return Mark.from_text(start, end, cells["label"], cells.get("subject"))


def _find_most(names: list[str], finder: VideoFinder) -> dict[str, Path]:
    """Like a clip that cannot be read, one that is missing is named and left out."""
    try:
        return finder.find(names)
    except VideosNotFound as error:
        missing = set(error.missing)
        if error.ambiguous or missing == set(names):
            raise
        logger.warning("Left out, as they cannot be found: %s.", some_of(error.missing, MAX_NAMED))
        return finder.find(name for name in names if name not in missing)
