"""Segments as rows of text: for people, for programs and for players."""

import html
import json
from collections.abc import Iterable, Iterator

from cpde_core.reports.tables import csv_rows, text_table
from cpde_core.reports.text import printable
from cpde_video.reporting.timeline import Timeline, clock

SEGMENT_COLUMNS = ("path", "start", "end", "label", "score")


def segment_rows(timelines: Iterable[Timeline]) -> Iterator[tuple[str, float, float, str, float]]:
    """Times are in seconds, to the millisecond."""
    for timeline in timelines:
        for segment in timeline.segments:
            start, end = round(float(segment.start_seconds), 3), round(float(segment.end_seconds), 3)
            yield str(timeline.path), start, end, segment.label, round(float(segment.score), 4)


def segments_table(timelines: Iterable[Timeline]) -> str:
    rows = segment_rows(timelines)
    cells = [(path, clock(start), clock(end), label, f"{score:.0%}") for path, start, end, label, score in rows]
    return text_table(SEGMENT_COLUMNS, cells)


def segments_json_lines(timelines: Iterable[Timeline]) -> str:
    return "".join(json.dumps(dict(zip(SEGMENT_COLUMNS, row, strict=True))) + "\n" for row in segment_rows(timelines))


def segments_csv(timelines: Iterable[Timeline], header: bool = True) -> str:
    rows = segment_rows(timelines)
    return csv_rows([SEGMENT_COLUMNS, *rows] if header else rows)


def webvtt(timeline: Timeline) -> str:
    cues = (
        f"{clock(segment.start_seconds)} --> {clock(segment.end_seconds)}\n"
        f"{html.escape(printable(segment.label), quote=False)}\n"
        for segment in sorted(timeline.segments, key=lambda segment: segment.start_seconds)
    )
    return "\n".join(["WEBVTT\n", *cues])
