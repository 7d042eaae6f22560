"""A run's history as a table and as curves."""

import math
from pathlib import Path

from matplotlib.ticker import MaxNLocator

from cpde_core.io.files import write_file
from cpde_core.reports.plots import new_figure, save_figure
from cpde_core.reports.tables import csv_rows
from cpde_core.training.checkpoint import History


def write_metrics(path: Path, history: History) -> None:
    columns = _columns(history)
    write_file(path, csv_rows([columns, *([row.get(name) for name in columns] for row in history)]))


def write_step_losses(path: Path, losses: list[float]) -> None:
    write_file(path, csv_rows([("step", "loss"), *enumerate(losses, 1)]))


def plot_curves(path: Path, history: History, step_losses: list[float]) -> None:
    names = [name for name in _columns(history) if name != "epoch"]
    rows = math.ceil((len(names) + 1) / 4)
    figure = new_figure(12, 2.4 * rows)
    figure.add_subplot(rows, 4, 1, title="loss", xlabel="step").plot(step_losses, linewidth=0.6)
    for place, name in enumerate(names, 2):
        axes = figure.add_subplot(rows, 4, place, title=name.replace("_", " "), xlabel="epoch")
        axes.plot(*zip(*((row["epoch"], row[name]) for row in history if name in row), strict=True), ".-")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    save_figure(figure, path)


def _columns(history: History) -> list[str]:
    return list(dict.fromkeys(name for row in reversed(history) for name in row))
