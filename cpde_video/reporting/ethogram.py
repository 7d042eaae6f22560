"""A picture of when each action happens."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cpde_core.errors import CpdeError
from cpde_core.io.outputs import check_output, write_output
from cpde_core.reports.plots import new_figure, save_figure
from cpde_core.reports.text import printable
from cpde_video.reporting.names import video_names
from cpde_video.reporting.timeline import Timeline, labels_in

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
MAX_NAME_LENGTH = 32
MAX_HEIGHT_INCHES = 150

_WIDTH_INCHES = 12
_LEGEND_CHARACTERS = 130
# The ten strong colours come before their pale partners.
_COLOURS = [colormaps["tab20"](number) for number in (*range(0, 20, 2), *range(1, 20, 2))]


def ethogram(timelines: Sequence[Timeline], labels: Iterable[str] = ()) -> Figure:
    """A band for each video, with a lane for each action. One video's lanes are named; several share a legend."""
    if not timelines:
        raise CpdeError("There is no scanned video to draw.")
    actions = labels_in(timelines, labels)
    lanes = max(1, len(actions))
    is_single = len(timelines) == 1
    band_inches = 0.35 * lanes if is_single else max(0.25, lanes * max(0.045, min(0.2, 8 / len(timelines) / lanes)))
    # A key's patch and padding are as wide as 8 characters.
    columns = _LEGEND_CHARACTERS // (8 + max((len(_shortened(action)) for action in actions), default=0))
    margin_inches = 1.1 if is_single else 1.1 + 0.25 * math.ceil(lanes / columns)
    figure = new_figure(_WIDTH_INCHES, min(MAX_HEIGHT_INCHES, margin_inches + band_inches * len(timelines)))
    longest = max(timeline.seconds for timeline in timelines) or 1
    unit, unit_seconds = _time_unit(longest)
    axes = figure.add_subplot(xlabel=unit, xlim=(0, longest / unit_seconds))
    pitch = lanes if is_single else 1.25 * lanes
    for number, timeline in enumerate(timelines):
        _draw_band(axes, timeline, actions, number * pitch, unit_seconds)
    axes.set_ylim(pitch * (len(timelines) - 1) + lanes, 0)
    if is_single:
        axes.set_title(printable(timelines[0].path.name))
        axes.set_yticks([lane + 0.5 for lane in range(len(actions))], map(_shortened, actions))
    else:
        names = video_names([timeline.path for timeline in timelines])
        axes.set_yticks([number * pitch + lanes / 2 for number in range(len(names))], map(_shortened, names), size=9)
        axes.tick_params(top=len(names) > 12, labeltop=len(names) > 12)
        keys = [Patch(color=_colour(lane)) for lane in range(len(actions))]
        figure.legend(keys, map(_shortened, actions), loc="outside upper center", ncols=columns, frameon=False)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.grid(axis="x", alpha=0.4)
    axes.set_axisbelow(True)
    return figure


def ethogram_picture(timelines: Sequence[Timeline], labels: Iterable[str] = (), suffix: str = ".png") -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, f"ethogram{suffix}")
        save_figure(ethogram(timelines, labels), path)
        return path.read_bytes()


def write_ethogram(path: Path, timelines: Sequence[Timeline], labels: Iterable[str] = ()) -> None:
    check_output(path, *PICTURE_SUFFIXES)
    write_output(path, ethogram_picture(timelines, labels, path.suffix))


def _draw_band(axes: Axes, timeline: Timeline, actions: list[str], top: float, unit_seconds: int) -> None:
    """The grey ground ends where the video does. An outline keeps a one-second event in sight among hours."""
    axes.broken_barh([(0, timeline.seconds / unit_seconds)], (top, max(1, len(actions))), color="0.95", zorder=0)
    for lane, label in enumerate(actions):
        bars = [
            (segment.start_seconds / unit_seconds, (segment.end_seconds - segment.start_seconds) / unit_seconds)
            for segment in timeline.segments
            if segment.label == label
        ]
        if bars:
            axes.broken_barh(bars, (top + lane + 0.12, 0.76), color=_colour(lane), linewidth=0.8)


def _time_unit(seconds: float) -> tuple[str, int]:
    if seconds > 3 * 3600:
        return "hours", 3600
    return ("minutes", 60) if seconds > 600 else ("seconds", 1)


def _colour(lane: int) -> tuple[float, float, float, float]:
    return _COLOURS[lane % len(_COLOURS)]


def _shortened(name: str) -> str:
    """The middle goes, as cameras' names differ at their ends."""
    text, half = printable(name), MAX_NAME_LENGTH // 2
    return text if len(text) <= MAX_NAME_LENGTH else f"{text[: half - 1]}…{text[-half:]}"
