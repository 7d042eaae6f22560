"""A run's history as a table and as curves."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from matplotlib.ticker import MaxNLocator

from cpde_core.io.files import write_file
from cpde_core.reports.plots import new_figure, save_figure
from cpde_core.reports.tables import csv_rows
from cpde_core.training.checkpoint import History

logger = logging.getLogger(__name__)


def write_metrics(path: Path, history: History) -> None:
    columns = _columns(history)
    rows = [[row.get(name) for name in columns] for row in history]
    _write_even_if_open(path, partial(write_file, content=csv_rows([columns, *rows])))


def write_step_losses(path: Path, losses: list[float]) -> None:
    _write_even_if_open(path, partial(write_file, content=csv_rows([("step", "loss"), *enumerate(losses, 1)])))


def plot_curves(path: Path, history: History, step_losses: list[float]) -> None:
    names = [name for name in _columns(history) if name != "epoch"]
    rows = math.ceil((len(names) + 1) / 4)
    figure = new_figure(12, 2.4 * rows)
    figure.add_subplot(rows, 4, 1, title="loss", xlabel="step").plot(step_losses, linewidth=0.6)
    for place, name in enumerate(names, 2):
        axes = figure.add_subplot(rows, 4, place, title=name.replace("_", " "), xlabel="epoch")
        axes.plot(*zip(*((row["epoch"], row[name]) for row in history if name in row), strict=True), ".-")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _write_even_if_open(path, partial(save_figure, figure))


def _write_even_if_open(path: Path, write: Callable[[Path], None]) -> None:
    """Windows cannot replace a file that a spreadsheet or viewer has open, which is no reason to stop training."""
    spare = path.with_stem(f"{path.stem}.new")
    try:
        write(path)
    except OSError:
        is_news = not spare.exists()
        write(spare)
        if is_news:
            logger.warning("%s cannot be replaced; is it open in another program? Writing %s instead.", path, spare)
    else:
        with suppress(OSError):
            spare.unlink(missing_ok=True)


def _columns(history: History) -> list[str]:
    return list(dict.fromkeys(name for row in reversed(history) for name in row))
