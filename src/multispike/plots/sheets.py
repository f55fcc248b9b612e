"""Draw a tidy table of series, as `claims.series` builds it.

A series' name may start with how to draw it: "theory:" (thin and black), "guide:" (grey, without a
label), "dots:", "steps:" (dots on a line), "arrows:" (from each point to the next) or "band:" (a
line in its interval). Otherwise points with intervals get error bars, and the rest a line.
"""

import math
import string
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from multispike.plots.dodging import Marks, dodge
from multispike.plots.style import COLOURS, DASHES, MARKERS, journal_style, panels

_KINDS = ("theory", "guide", "dots", "steps", "band", "arrows")


def plot_sheet(table: pd.DataFrame, layout: Mapping[str, Mapping[str, Any]]) -> Figure:
    """One panel per panel of the table. `layout` has each one's axis settings.

    A panel named "key: title" takes the settings of `key`. Besides Matplotlib's, the settings may
    have `transpose` to swap x and y, and `legend` for its place, or false to leave it out.
    """
    keys = list(layout)
    names = sorted(table.panel.unique(), key=lambda name: keys.index(name.partition(": ")[0]))
    columns = 2 if len(names) == 4 else min(len(names), 3)
    with journal_style():
        figure, axes = panels(math.ceil(len(names) / columns), columns, height=2.6)
        figure.set_figwidth(figure.get_figwidth() * (0.65 if len(names) == 1 else 1))
        for letter, each, name in zip(string.ascii_lowercase, axes, names, strict=False):
            key, _, title = name.partition(": ")
            settings = dict(layout[key])
            settings["title"] = f"({letter}) " * (len(names) > 1) + settings.get("title", title)
            _draw_panel(each, table[table.panel == name], **settings)
        for spare in axes[len(names) :]:
            spare.remove()
    return figure


def _draw_panel(
    axes: Axes, table: pd.DataFrame, transpose: bool = False, legend: Any = "best", **settings: Any
) -> None:
    marks: list[Marks] = []
    measured = theories = 0
    bands = sum(name.startswith("band: ") for name in table.series.unique())
    for name, points in table.groupby("series", sort=False):
        kind, _, label = name.partition(": ") if name.startswith(_KINDS) else ("", "", name)
        if transpose:
            points = points.assign(x=points.y, y=points.x)
        if kind == "guide":
            axes.plot(points.x, points.y, color="0.75", lw=0.6)
        elif kind == "theory":
            dashes, theories = DASHES[theories % len(DASHES)], theories + 1
            axes.plot(points.x, points.y, color="black", lw=0.7, ls=dashes, label=label)
        else:
            artists = _draw_series(axes, points, kind, label, measured, bands)
            marks += [Marks(artists, points, joined=kind == "steps")] * bool(artists)
            measured += 1
    axes.set(**settings)
    dodge(axes, marks)
    axes.xaxis.set_minor_formatter(NullFormatter())  # on a short logarithmic axis they collide
    if legend == "outside":
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    elif legend and measured + theories > 1:
        axes.legend(loc=legend)


def _draw_series(
    axes: Axes, points: pd.DataFrame, kind: str, label: str, index: int, bands: int
) -> list[Artist]:
    """Returns the markers and their bars, if they may be moved aside."""
    x, y, colour = points.x, points.y, COLOURS[index % len(COLOURS)]
    look: dict[str, Any] = {"color": colour, "label": label, "ls": DASHES[index % len(DASHES)]}
    marker = MARKERS[index % len(MARKERS)]
    if kind == "band" and len(points) > 1:
        # A shifted curve would spoil a collapse, so bands take turns to show their markers.
        every = max(len(points) // 12 + 1, min(bands, len(points)))
        axes.fill_between(x, points.low, points.high, color=colour, alpha=0.15, lw=0)
        axes.plot(x, y, marker=marker, markevery=(index % every, every), **look)
        return []
    if kind in ("dots", "band") or points.low.notna().any():
        look["ls"] = ""
    if points.low.notna().any():
        bars = (y - points.low).clip(lower=0), (points.high - y).clip(lower=0)
        return list(axes.errorbar(x, y, bars, elinewidth=0.7, marker=marker, **look).get_children())
    if kind == "arrows":
        axes.plot([], [], color=colour, label=label)  # arrows have no entry in a legend
        moves = x[:-1], y[:-1], np.diff(x), np.diff(y)
        axes.quiver(
            *moves, color=colour, angles="xy", scale_units="xy", scale=1, width=0.005, zorder=3
        )
        return []
    line = axes.plot(x, y, marker=marker if kind else "", **look)
    return [*line] if kind else []
