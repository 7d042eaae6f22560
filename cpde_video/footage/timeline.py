"""A scan's segments as subtitles and as a picture."""

import html
from pathlib import Path

from cpde_core.io.outputs import SIGNATURE
from cpde_core.reports.plots import new_figure, save_figure
from cpde_core.reports.text import printable
from cpde_video.footage.scan import Timeline


def clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def as_webvtt(timeline: Timeline) -> str:
    cues = (
        f"{clock(segment.start_seconds)} --> {clock(segment.end_seconds)}\n"
        f"{html.escape(printable(segment.label), quote=False)}\n"
        for segment in timeline.segments
    )
    return "\n".join(["WEBVTT\n", f"NOTE {SIGNATURE}\n", *cues])


def plot_timeline(timeline: Timeline, classes: list[str], title: str, path: Path) -> None:
    """One row a class. A bar's height is its segment's score."""
    unit, unit_seconds = ("minutes", 60) if timeline.seconds > 600 else ("seconds", 1)
    figure = new_figure(11, 1.2 + 0.4 * len(classes))
    axes = figure.add_subplot(title=printable(title), xlabel=unit, xlim=(0, timeline.seconds / unit_seconds))
    for segment in timeline.segments:
        row = classes.index(segment.label)
        start, end = segment.start_seconds / unit_seconds, segment.end_seconds / unit_seconds
        axes.barh(row, end - start, 0.8 * segment.score, start, color=f"C{row % 10}")
    axes.set_yticks(range(len(classes)), map(printable, classes))
    axes.set_ylim(len(classes) - 0.5, -0.5)
    axes.grid(alpha=0.3)
    axes.set_axisbelow(True)
    save_figure(figure, path)
