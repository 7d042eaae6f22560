"""Times as people type them in tables."""

import re

from cpde_core.errors import CpdeError
from cpde_core.io.lists import Row

_TIME = re.compile(r"(?:(?:(\d+):)?([0-5]?\d):(?=[0-5]\d))?((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d\d?)?) ?s?")


def read_seconds(row: Row, column: str) -> float:
    return parse_seconds(row.cells[column], row.place, column)


def parse_seconds(text: str, place: str, column: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise CpdeError(f"{place}: {text!r} could be a decimal or thousands. Write the {column} without a comma.")
    if not (match := _TIME.fullmatch(text.replace(",", "."))):
        raise CpdeError(f"{place}: the {column} {text!r} is not a time. Write 75.5, 1:15.5 or 0:01:15.5.")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds
