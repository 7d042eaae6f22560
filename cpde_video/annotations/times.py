"""Times as people type them in tables."""

import re
from collections.abc import Iterable

from cpde_core.errors import CpdeError

_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_TIME = re.compile(r"(?:(?:(\d+):)?([0-5]?\d):(?=[0-5]\d))?((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d\d?)?) ?s?")


def has_decimal_commas(times: Iterable[str]) -> bool:
    """Whether a comma in one of them cannot mark thousands."""
    return any("," in text and not _MAYBE_THOUSANDS.fullmatch(text) for text in times)


def parse_seconds(text: str, place: str, column: str, decimal_commas: bool) -> float:
    if not decimal_commas and _MAYBE_THOUSANDS.fullmatch(text):
        raise CpdeError(f"{place}: {text!r} could be a decimal or thousands. Write the {column} without a comma.")
    if not (match := _TIME.fullmatch(text.replace(",", "."))):
        raise CpdeError(f"{place}: the {column} {text!r} is not a time. Write 75.5, 1:15.5 or 0:01:15.5.")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds
