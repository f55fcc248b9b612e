"""One look for every figure, legible in print and in greyscale."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2)))
PAGE_WIDTH = 7.0  # inches, two journal columns

Drawing = Callable[[pd.DataFrame], Figure]

_SETTINGS = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}


def journal_style() -> AbstractContextManager[None]:
    """The context in which figures are drawn and saved, whatever the user's matplotlibrc."""
    return matplotlib.style.context(["default", _SETTINGS])


def panels(
    rows: int, columns: int, height: float = 2.5, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A page-wide figure and its axes in reading order; `height` is in inches per row."""
    figure = Figure(figsize=(PAGE_WIDTH, height * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def draw_panel(axes: Axes, table: pd.DataFrame, panel: str, **settings: Any) -> None:
    """Draw each series of one panel of a tidy table, then apply `settings` to the axes.

    Points with intervals get markers and error bars. Other series are lines, and those whose name
    starts with "theory" are thin and black.
    """
    measured = theories = 0
    for name, points in table[table.panel == panel].groupby("series", sort=False):
        if name.startswith("theory"):
            label = name.removeprefix("theory: ")
            dashes = DASHES[theories % len(DASHES)]
            axes.plot(points.x, points.y, color="black", lw=0.7, ls=dashes, label=label)
            theories += 1
            continue
        look = {"color": COLOURS[measured % len(COLOURS)], "label": name}
        if points.low.notna().any():
            bars = (points.y - points.low, points.high - points.y)
            marker = MARKERS[measured % len(MARKERS)]
            axes.errorbar(points.x, points.y, bars, marker=marker, ls="", elinewidth=0.7, **look)
        else:
            axes.plot(points.x, points.y, ls=DASHES[measured % len(DASHES)], **look)
        measured += 1
    axes.set(**settings)
    if measured + theories > 1:
        axes.legend()
