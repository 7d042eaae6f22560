"""BORIS's aggregated export has a row for each event, and its tabular export one for each start and stop."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.io.lists import Row, Table
from cpde_video.annotations.boris.observations import Event, Observation, annotate
from cpde_video.annotations.finder import VideoFinder
from cpde_video.annotations.marks import Annotations
from cpde_video.annotations.times import parse_seconds

# Version 8 introduced `source`, which lists all of an observation's files. The others name each event's.
_MEDIA_COLUMNS = ("source", "media_file", "media_file_path", "media_file_name")
_PLAYER = re.compile(r"\|?\s*player #\d+:\s*", re.IGNORECASE)


def is_boris_header(names: Collection[str]) -> bool:
    has_times = "start_(s)" in names and "stop_(s)" in names
    has_statuses = "time" in names and ("status" in names or "behavior_type" in names)
    return "behavior" in names and (has_times or has_statuses) and any(name in names for name in _MEDIA_COLUMNS)


def read_boris_export(path: Path, table: Table, finder: VideoFinder) -> Annotations:
    groups = defaultdict(list)
    for row in table.rows:
        groups[row.cells.get("observation_id", path.name)].append(row)
    return annotate([_observation(name, rows, table.title) for name, rows in groups.items()], finder)


def _observation(name: str, rows: list[Row], title: list[list[str]]) -> Observation:
    """The old tabular export gives the files and the offset above its header."""
    cells, place = rows[0].cells, rows[0].place
    events = [_aggregated(row) for row in rows] if "start_(s)" in cells else list(_paired(rows))
    offset = cells.get("time_offset_(s)") or next(iter(_title_values(title, "time offset (s)")), "0")
    offset_seconds = _signed(offset, place, "time offset")
    if re.search("live|picture|image", cells.get("observation_type", "").lower()):
        return Observation(name, [], events)
    if "source" in cells:
        first_player = next(filter(None, _PLAYER.split(cells["source"])), "")
        files = [file.strip() for file in first_player.split(";") if file.strip()]
        return Observation(name, files, events, offset_seconds, _recorded_lengths(cells.get("media_duration_(s)", "")))
    if files := _title_values(title, "player #1"):
        return Observation(name, files, events, offset_seconds)
    column = next(column for column in _MEDIA_COLUMNS if column in cells)
    in_order = sorted(rows, key=lambda row: _signed_seconds(row, "start_(s)" if "start_(s)" in cells else "time"))
    files = [file for file in dict.fromkeys(row.cells[column] for row in in_order) if file not in ("", "NA", "LIVE")]
    total = _signed_seconds(rows[0], "total_length") if files[1:] and "total_length" in cells else None
    return Observation(name, files, events, offset_seconds, total_seconds=total)


def _title_values(title: list[list[str]], key: str) -> list[str]:
    return [cells[1] for cells in title if cells[1:] and cells[1] and cells[0].lower() == key]


def _recorded_lengths(text: str) -> list[float]:
    lengths = text.partition("|")[0].replace(",", ".").split(";")
    return list(map(float, lengths)) if all(re.fullmatch(r"\d+(\.\d+)?", length) for length in lengths) else []


def _aggregated(row: Row) -> Event:
    start = _signed_seconds(row, "start_(s)")
    is_point = row.cells.get("behavior_type", "").upper() == "POINT"
    return _event(row, start, start if is_point else _signed_seconds(row, "stop_(s)"))


def _paired(rows: list[Row]) -> Iterator[Event]:
    """A stop ends the start that has the same subject, behaviour and modifiers."""
    states: dict[tuple[str, ...], dict[str, list[Event]]] = defaultdict(lambda: {"START": [], "STOP": []})
    for row in rows:
        time, status = _signed_seconds(row, "time"), row.cells.get("status", row.cells.get("behavior_type", "")).upper()
        event = _event(row, time, time)
        if status == "POINT":
            yield event
        elif status in ("START", "STOP"):
            modifiers = (text for column, text in row.cells.items() if column.startswith("modifier"))
            states[tuple(map(str.casefold, (event.subject, event.behavior, *modifiers)))][status].append(event)
        else:
            raise CpdeError(f"{row.place}: the status is {status!r}, not START, STOP or POINT.")
    for state in states.values():
        starts, stops = (sorted(events, key=lambda event: event.start_seconds) for events in state.values())
        for start, stop, following in itertools.zip_longest(starts, stops, starts[1:]):
            if not start or (stop and stop.start_seconds < start.start_seconds):
                raise CpdeError(f"{stop.place}: {stop.behavior} stops, but never started. Mend it in BORIS.")
            if not stop or (following and following.start_seconds < stop.start_seconds):
                raise CpdeError(f"{start.place}: {start.behavior} starts, but never stops. Mend it in BORIS.")
            yield Event(start.place, start.start_seconds, stop.start_seconds, start.behavior, start.subject)


def _event(row: Row, start_seconds: float, end_seconds: float) -> Event:
    subject = row.cells.get("subject", "")
    subject = "" if subject.lower() == "no focal subject" else subject
    return Event(row.place, start_seconds, end_seconds, row.cells["behavior"], subject)


def _signed_seconds(row: Row, column: str) -> float:
    return _signed(row.cells[column], row.place, column.replace("_(s)", ""))


def _signed(text: str, place: str, name: str) -> float:
    """An observation's clock may start below zero. BORIS writes three decimals, so a comma never marks thousands."""
    seconds = parse_seconds(text.removeprefix("-"), place, name, decimal_commas=True)
    return -seconds if text.startswith("-") else seconds
