"""One look for every figure, legible in print and in greyscale."""

import io
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2)), (0, (2, 3)))
PAGE_WIDTH = 7.0  # inches, two journal columns

_SETTINGS = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 8,
    "legend.edgecolor": "0.85",
    "legend.fancybox": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "svg.hashsalt": "multispike",
}


def journal_style(own_axes: Axes | None = None) -> AbstractContextManager[None]:
    """The context in which our figures are drawn and saved. A user's own axes keep their style."""
    return nullcontext() if own_axes else matplotlib.style.context(["default", _SETTINGS])


def look_of(number: int) -> dict[str, Any]:
    """The line of a figure's series. Markers are hollow, so series that coincide all show."""
    return {
        "color": COLOURS[number % len(COLOURS)],
        "ls": DASHES[number % len(DASHES)],
        "marker": MARKERS[(number + number // len(COLOURS)) % len(MARKERS)],
        "ms": 4.5,
        "mfc": "none",
        "mew": 0.8,
    }


def end_at_one(axes: Axes) -> None:
    """For shares: the y axis ends at 1, and leaves room above it for a marker and no more."""
    bottom, top = axes.get_ylim()
    if top >= 1:
        axes.set_ylim(top=1.03 if axes.get_yscale() == "linear" else (1 / bottom) ** 0.03)
        axes.spines["left"].set_bounds(bottom, 1)


class _Page(Figure):
    """A figure that a notebook can show before pyplot has taught it how."""

    def _repr_png_(self) -> bytes:
        with io.BytesIO() as picture, journal_style():
            self.savefig(picture, format="png", dpi=120)
            return picture.getvalue()


def panels(
    rows: int, columns: int, height: float = 2.5, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A page-wide figure and its axes in reading order; `height` is in inches per row."""
    figure = _Page(figsize=(PAGE_WIDTH, height * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)
