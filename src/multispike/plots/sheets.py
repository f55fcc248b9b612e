"""Draw a tidy table of series, as `claims.series` builds it.

A series' name may start with how to draw it: "theory:" (thin and black), "guide:" (grey, without a
label), "dots:", "steps:" (dots on a line) or "band:" (a line in its interval). Otherwise points
with intervals get error bars, and the rest a line.
"""

import math
import string
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from multispike.plots.style import COLOURS, DASHES, MARKERS, journal_style, panels

_KINDS = ("theory", "guide", "dots", "steps", "band")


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
    measured = theories = 0
    for name, points in table.groupby("series", sort=False):
        kind, _, label = name.partition(": ") if name.startswith(_KINDS) else ("", "", name)
        x, y = (points.y, points.x) if transpose else (points.x, points.y)
        if kind == "guide":
            axes.plot(x, y, color="0.75", lw=0.6)
            continue
        if kind == "theory":
            axes.plot(x, y, color="black", lw=0.7, ls=DASHES[theories % len(DASHES)], label=label)
            theories += 1
            continue
        colour, marker = COLOURS[measured % len(COLOURS)], MARKERS[measured % len(MARKERS)]
        look: dict[str, Any] = {"color": colour, "label": label, "marker": marker}
        dashes, measured = DASHES[measured % len(DASHES)], measured + 1
        if kind == "band" and len(points) > 1:
            axes.fill_between(x, points.low, points.high, color=colour, alpha=0.15, lw=0)
            axes.plot(x, y, ls=dashes, markevery=len(points) // 12 + 1, **look)
        elif points.low.notna().any():
            bars = (y - points.low).clip(lower=0), (points.high - y).clip(lower=0)
            axes.errorbar(x, y, bars, ls="", elinewidth=0.7, **look)
        else:
            look["marker"] = marker if kind else ""
            axes.plot(x, y, ls="" if kind == "dots" else dashes, **look)
    axes.set(**settings)
    axes.xaxis.set_minor_formatter(NullFormatter())  # on a short logarithmic axis they collide
    if legend == "outside":
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    elif legend and measured + theories > 1:
        axes.legend(loc=legend)
