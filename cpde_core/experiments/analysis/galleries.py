"""Figures made of pictures: CPDE's Figures 3, 4 and 7."""

import textwrap
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from matplotlib.figure import Figure

from cpde_core.experiments.analysis.subject import FigureWithData, Subject
from cpde_core.fewshot.attribution import classes_built_on
from cpde_core.reports.pages import overlay
from cpde_core.reports.plots import new_figure
from cpde_core.reports.text import printable

_CHANNELS_SHOWN = 4
_MIN_GRID_COLUMNS = 6
# The paper's choice: about so many channels keep 95% of its accuracy on new classes.
_NEW_SAMPLE_PRIMITIVES = 15

Cell = tuple[np.ndarray, str]


def picture_grid(rows: Sequence[Sequence[Cell]]) -> Figure:
    """Pictures, each under its title. Pages stretch a figure to their width, so short rows are left partly empty."""
    columns = max(_MIN_GRID_COLUMNS, *map(len, rows))
    figure = new_figure(1.25 * columns, 1.55 * len(rows))
    for row_number, row in enumerate(rows):
        for column, (picture, title) in enumerate(row):
            axes = figure.add_subplot(len(rows), columns, row_number * columns + column + 1)
            axes.imshow(picture)
            axes.set_title(textwrap.fill(printable(title).replace("_", " "), 18, max_lines=2, placeholder="…"), size=8)
            axes.set_axis_off()
    return figure


def channel_heatmaps(subject: Subject) -> FigureWithData:
    """Two examples of each of two new classes; overall, and for the classes' strongest channels."""
    new = subject.data["new"]
    classes = sorted(set(new.labels))
    pairs = [
        [row for row, label in enumerate(new.labels) if label == name][:2]
        for name in (classes[0], classes[len(classes) // 2])
    ]
    channels: list[int] = []
    for rows in pairs:
        strongest = new.primitives[rows].mean(0).argsort(descending=True).tolist()
        channels += [channel for channel in strongest if channel not in channels][: _CHANNELS_SHOWN // 2]
    grid, table = [], [["class", "example", "channel", "activation"]]
    for row in (row for rows in pairs for row in rows):
        values, label = new.primitives[row], new.labels[row]
        directions = torch.cat([values[None], F.one_hot(torch.tensor(channels), len(values))])
        picture, heat = subject.heatmaps("new", row, directions)
        titles = ["overall", *(f"channel {channel}" for channel in channels)]
        overlays = [(overlay(picture, each), title) for each, title in zip(heat, titles, strict=True)]
        grid.append([(picture, label), *overlays])
        table += [[label, str(row), str(channel), f"{values[channel]:.5g}"] for channel in channels]
    return FigureWithData(picture_grid(grid), table)


def shared_primitives(subject: Subject) -> FigureWithData | None:
    """A new example's strongest primitives, each above the known class that relies on it most."""
    if subject.class_weights is None:
        return None
    new, known, classes = subject.data["new"], subject.data["known"], subject.run.header.classes
    width = new.primitives.shape[1]
    grid: list[list[Cell]] = []
    table: list[list[object]] = [["new class", "example", "channel", "activation", "known class"]]
    for row in (len(new.labels) // 4, 3 * len(new.labels) // 4):
        strongest = new.primitives[row].topk(min(_NEW_SAMPLE_PRIMITIVES, width)).indices.tolist()
        owners = {channel: classes_built_on(subject.class_weights, channel, subject.top) for channel in strongest}
        owners = {channel: [n for n in numbers if classes[n] in known.labels] for channel, numbers in owners.items()}
        table += [
            [new.labels[row], row, channel, float(new.primitives[row, channel]), classes[number]]
            for channel, numbers in owners.items()
            for number in numbers
        ]
        shared = [channel for channel, numbers in owners.items() if numbers][: _MIN_GRID_COLUMNS - 1]
        directions = F.one_hot(torch.tensor(shared or strongest[:1]), width).float()
        picture, heat = subject.heatmaps("new", row, directions)
        above: list[Cell] = [(picture, f"new: {new.labels[row]}")]
        below: list[Cell] = [(np.full_like(picture, 255), "learned from:" if shared else "shares no primitive")]
        for channel, direction, own_heat in zip(shared, directions, heat, strict=False):
            owner = classes[owners[channel][0]]
            is_other = torch.tensor([label != owner for label in known.labels])
            best = int(known.primitives[:, channel].masked_fill(is_other, -torch.inf).argmax())
            known_picture, known_heat = subject.heatmaps("known", best, direction[None])
            above.append((overlay(picture, own_heat), f"channel {channel}"))
            below.append((overlay(known_picture, known_heat[0]), owner))
        grid += [above, below]
    return FigureWithData(picture_grid(grid), table)
