"""Matplotlib figures that need no screen and never read users' text as mathematics."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.text import Text

from cpde_core.io.files import replacing
from cpde_core.io.outputs import SIGNATURE


def new_figure(width_inches: float, height_inches: float) -> Figure:
    return Figure(figsize=(width_inches, height_inches), dpi=110, layout="constrained")


def save_figure(figure: Figure, path: Path) -> None:
    """The path's suffix chooses the format."""
    kind = path.suffix.lower().removeprefix(".")
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    with replacing(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(partial, format=kind, metadata={"Creator": SIGNATURE})
