"""Lists and tables as people, Windows and spreadsheets save them."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import normalize_unicode, visible_entries
from cpde_core.io.splits import SPLITS, Split

MAX_MEGABYTES = 500
_TITLE_LINES = 20


@dataclass(frozen=True)
class Row:
    place: str  # the file and line, for messages
    cells: dict[str, str]


def read_text(path: Path) -> str:
    if not path.is_file():
        raise CpdeError(f"There is no file {path}.")
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise CpdeError(f"{path} is past the limit of {MAX_MEGABYTES} MB for a list.")
    try:
        return normalize_unicode(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise CpdeError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, as CSV UTF-8).") from error


def read_lines(path: Path) -> dict[int, str]:
    """The lines that say something, by number, without the padding and quotes that spreadsheets add."""
    lines = {}
    for number, raw in enumerate(read_text(path).split("\n"), 1):
        line = re.sub(r'^"([^"]*)"$', r"\1", raw.strip().strip(",; \t\x1a")).strip()
        if line and not line.startswith(("# ", "sep=")):
            lines[number] = line
    return lines


def read_table(path: Path, is_header: Callable[[set[str]], bool]) -> list[Row] | None:
    """The rows under the first line that `is_header` accepts, or None. Column names are in `snake_case`."""
    lines = read_text(path).splitlines(keepends=True)
    try:
        for skipped, line in enumerate(lines[:_TITLE_LINES], 1):
            for delimiter in ",;\t|":
                names = [_column_name(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
                if is_header(set(names)):
                    return _rows(path, lines[skipped:], skipped, delimiter, names)
    except csv.Error as error:
        raise CpdeError(f"{path} is not a readable table: {error}.") from error
    return None


def find_lists(location: Path) -> dict[Split, Path]:
    """Each split's list, from a folder of them or from a pattern such as `lists/{split}list03.txt`."""
    if "{split}" in str(location):
        paths = {split: Path(str(location).replace("{split}", split)) for split in SPLITS}
        found = {split: path for split, path in paths.items() if path.is_file()}
    elif location.is_dir():
        lists = [path for path in visible_entries(location) if path.suffix.lower() in (".list", ".txt", ".csv", ".tsv")]
        found = {}
        for split in SPLITS:
            named = [path for path in lists if path.stem.lower() == split]
            named = named or [path for path in lists if re.search(f"(?<![a-z]){split}", path.stem.lower())]
            if len(named) > 1:
                raise CpdeError(
                    f"{location} has several {split} lists: {some_of(path.name for path in named)}. "
                    f"Choose with a pattern, such as data.splits='{location}/{{split}}list01.txt'."
                )
            if named:
                found[split] = named[0]
    else:
        raise CpdeError(f"data.splits={location} is not a folder of lists.")
    if not found:
        raise CpdeError(f"{location} has no list with train, val or test in its name (.list, .txt or .csv).")
    return found


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().strip("\"'").lower())


def _rows(path: Path, lines: list[str], skipped: int, delimiter: str, names: list[str]) -> list[Row]:
    if repeated := {name for name in names if name and names.count(name) > 1}:
        raise CpdeError(f"{path} has more than one column named {some_of(repeated)}.")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    for raw in reader:
        place, cells = f"{path}, line {skipped + reader.line_num}", [cell.strip("\0").strip() for cell in raw]
        if any(cells[len(names) :]):
            raise CpdeError(f"{place} has more cells than the header. Quote cells that hold {delimiter!r}.")
        if any(cells) and [_column_name(cell) for cell in cells] != names:
            rows.append(Row(place, dict(zip(names, cells + [""] * len(names), strict=False))))
    return rows
