"""Draw a tidy table of series, as `claims.series` builds it.

A series' name may start with how to draw it: "theory:" (thin and black), "guide:" (grey), "dots:",
"steps:" (dots on a line), "arrows:" (from each point to the next) or "band:" (a line in its
interval). Otherwise points with intervals get error bars, and the rest a line. Guides that agree up
to their first comma share one entry in the legend, as "guide: undecided, N = 100" does.

Every point is drawn where its numbers put it, a name has one look throughout a figure, and every
series is in a legend.
"""

import math
import string
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from multispike.plots.style import DASHES, end_at_one, journal_style, look_of, panels

_KINDS = ("theory", "guide", "dots", "steps", "band", "arrows")
_MOST_MARKERS = 12  # on a band
_LEGEND_WIDTH = 17  # characters in an inch, about

# The number of each name's look, in the order of appearance. Theory is counted apart.
Looks = defaultdict[bool, dict[str, int]]


def plot_sheet(table: pd.DataFrame, layout: Mapping[str, Mapping[str, Any]]) -> Figure:
    """One panel per panel of the table. `layout` has each one's axis settings.

    A panel named "key: title" takes the settings of `key`. Besides Matplotlib's, the settings may
    have `transpose` to swap x and y, and `legend` for its place. If that is false or "outside", the
    series that no panel's legend names go in one below the figure.
    """
    keys = list(layout)
    names = sorted(table.panel.unique(), key=lambda name: keys.index(name.partition(": ")[0]))
    columns = 2 if len(names) == 4 else min(len(names), 3)
    looks: Looks = defaultdict(dict)
    with journal_style():
        figure, axes = panels(math.ceil(len(names) / columns), columns, height=2.6)
        figure.set_figwidth(figure.get_figwidth() * (0.65 if len(names) == 1 else 1))
        for letter, each, name in zip(string.ascii_lowercase, axes, names, strict=False):
            key, _, title = name.partition(": ")
            settings = dict(layout[key])
            settings["title"] = f"({letter}) " * (len(names) > 1) + settings.get("title", title)
            _draw_panel(each, table[table.panel == name], looks, **settings)
        for spare in axes[len(names) :]:
            spare.remove()
        _name_the_rest(figure)
    return figure


def _entries(axes: Axes) -> dict[str, Any]:
    handles, labels = axes.get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


def _name_the_rest(figure: Figure) -> None:
    named = {label for axes in figure.axes if axes.get_legend() for label in _entries(axes)}
    rest = {
        label: handle
        for axes in figure.axes
        for label, handle in _entries(axes).items()
        if label not in named
    }
    if rest:
        widest = 8 + max(sum(letter not in "$^_{}\\" for letter in label) for label in rest)
        fitting = max(int(figure.get_figwidth() * _LEGEND_WIDTH / widest), 1)
        columns = math.ceil(len(rest) / math.ceil(len(rest) / fitting))
        figure.legend(rest.values(), rest, loc="outside lower center", ncols=columns)


def _draw_panel(
    axes: Axes,
    table: pd.DataFrame,
    looks: Looks,
    transpose: bool = False,
    legend: Any = "best",
    **settings: Any,
) -> None:
    for name, points in table.groupby("series", sort=False):
        kind, _, label = name.partition(": ")
        if kind not in _KINDS:
            kind, label = "", name
        if transpose:
            points = points.assign(x=points.y, y=points.x)
        if kind == "guide":
            axes.plot(points.x, points.y, color="0.7", lw=0.6, label=label.partition(", ")[0])
            continue
        numbers = looks[kind == "theory"]
        number = numbers.setdefault(label, len(numbers))
        if kind == "theory":
            dashes = DASHES[number % len(DASHES)]
            axes.plot(points.x, points.y, color="black", lw=0.7, ls=dashes, label=label)
        else:
            _draw_series(axes, points, kind, label, number)
    axes.set(**settings)
    if axes.get_ylabel().startswith("share") or 1 <= settings.get("ylim", (0, 0))[1] <= 1.05:
        end_at_one(axes)
    axes.xaxis.set_minor_formatter(NullFormatter())  # on a short logarithmic axis they collide
    if legend and legend != "outside":
        entries = _entries(axes)
        axes.legend(entries.values(), entries, loc=legend)


def _draw_series(axes: Axes, points: pd.DataFrame, kind: str, label: str, number: int) -> None:
    x, y, look = points.x, points.y, look_of(number)
    look["label"] = label
    if kind == "band" and len(points) > 1:
        axes.fill_between(x, points.low, points.high, color=look["color"], alpha=0.15, lw=0)
        every = math.ceil(len(points) / _MOST_MARKERS)
        axes.plot(x, y, markevery=(number % every, every), **look)
    elif points.low.notna().any():
        bars = (y - points.low).clip(lower=0), (points.high - y).clip(lower=0)
        look["ls"] = look["ls"] if kind == "steps" else ""
        axes.errorbar(x, y, bars, elinewidth=0.6, capsize=2, **look)
    elif kind == "arrows":
        axes.plot([], [], color=look["color"], label=label)  # arrows have no entry in a legend
        moves = x[:-1], y[:-1], np.diff(x), np.diff(y)
        arrows: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.005}
        axes.quiver(*moves, color=look["color"], zorder=3, **arrows)
    else:
        look["marker"] = look["marker"] if kind else ""
        look["ls"] = look["ls"] if kind in ("", "steps") else ""
        axes.plot(x, y, **look)
