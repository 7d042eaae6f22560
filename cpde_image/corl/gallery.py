"""CORL's Figure 4: what each component responds to, and where."""

import math
from collections.abc import Callable, Iterable

import numpy as np
import torch
from matplotlib import colormaps
from torch import Tensor

from cpde_core.experiments.analysis.galleries import picture_grid
from cpde_core.experiments.analysis.subject import FigureWithData
from cpde_image.corl.dictionaries import MapDictionary
from cpde_image.corl.method import CorlMethod

_COMPONENTS_SHOWN, _PATCHES_SHOWN = 6, 5


def component_gallery(
    method: CorlMethod, batches: Iterable[Tensor], labels: list[str], picture: Callable[[int], np.ndarray]
) -> FigureWithData:
    activations = torch.cat([method.activations(method.backbone(batch).flatten(2)) for batch in batches])
    side = math.isqrt(activations.shape[2])
    wins = activations.argmax(1).flatten().bincount(minlength=activations.shape[1])
    grid = []
    table: list[list[object]] = [["component", "positions won", "class", "example", "row", "column", "activation"]]
    for component in wins.argsort(descending=True)[:_COMPONENTS_SHOWN].tolist():
        responses, positions = activations[:, component].max(1)
        best = responses.argsort(descending=True)
        levels = usual_map(method.maps, activations[best[:50], component])
        cells = [(colormaps["inferno"](levels.view(side, side).cpu().numpy()), f"map of {component}")]
        for example in best[:_PATCHES_SHOWN].tolist():
            row, column = divmod(int(positions[example]), side)
            cells.append((_patch(picture(example), row, column, side), labels[example]))
            activation = float(responses[example])
            table.append([component, int(wins[component]), labels[example], example, row, column, activation])
        grid.append(cells)
    return FigureWithData(picture_grid(grid), table)


def usual_map(maps: MapDictionary | None, activations: Tensor) -> Tensor:
    """The mean of the maps that [N, positions] select, up to 1. The commonest is often the same for all."""
    usual = (maps.items[maps.select(activations[:, None])[:, 0]] if maps else activations).mean(0).relu()
    return usual / usual.max().clamp_min(1e-9)


def _patch(picture: np.ndarray, row: int, column: int, side: int) -> np.ndarray:
    """The cell with half a cell around it, moved inside the picture."""
    cell = len(picture) / side
    size = min(len(picture), round(2 * cell))
    top, left = (min(max(0, round((index - 0.5) * cell)), len(picture) - size) for index in (row, column))
    return picture[top : top + size, left : left + size]
