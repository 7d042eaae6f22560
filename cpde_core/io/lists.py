"""Lists and tables as people, Windows and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import normalize_unicode, visible_entries
from cpde_core.io.splits import SPLITS, Split

MAX_MEGABYTES = 500
MAX_TITLE_LINES = 200


@dataclass(frozen=True)
class Row:
    place: str  # the file and line, for messages
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    title: list[list[str]]  # the cells of the lines above the header
    columns: list[str]
    rows: list[Row]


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
    table = read_titled_table(path, is_header)
    return table.rows if table else None


def read_titled_table(path: Path, is_header: Callable[[set[str]], bool]) -> Table | None:
    lines = list(io.StringIO(read_text(path)))
    try:
        for above, line in enumerate(lines[:MAX_TITLE_LINES]):
            for delimiter in ",;\t|":
                names = [_column_name(cell) for cell in _cells(line, delimiter)]
                if is_header(set(names)):
                    title = [_cells(line, delimiter) for line in lines[:above]]
                    return Table(title, names, _rows(path, lines[above + 1 :], above + 1, delimiter, names))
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


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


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
