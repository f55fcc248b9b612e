"""Shares of recovery across a sweep, from the table that `multispike.shares` gives."""

from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter
from matplotlib.transforms import offset_copy

from multispike.files.storage import Location
from multispike.plots.finishing import finished
from multispike.plots.style import COLOURS, DASHES, MARKERS, journal_style, panels
from multispike.support.declarations import in_words

_EVENTS = {
    "all_found": "Every spike",
    "first_found": "The first predicted pair",
    "as_predicted": "Every predicted pair",
}
# Each setting's name on an axis and in a legend. Of those that vary, the first runs across.
_SETTINGS = {
    "samples": ("samples $M$", "$M$ = {}"),
    "dimension": ("dimension $N$", "$N$ = {}"),
    "order": ("order $p$", "$p$ = {}"),
    "snrs": ("SNRs", "SNRs {}"),
    "weights": ("weights", "weights {}"),
    "spike_overlaps": ("overlaps of the spikes", "overlaps {}"),
    "method": ("method", "{}"),
    "temperature": ("temperature $T$", "$T$ = {}"),
    "batch": ("batch", "batch {}"),
    "step": (r"step $\eta$", r"$\eta$ = {}"),
    "noise": ("noise", "noise {}"),
}
_DODGE = 2.5  # points between the error bars of neighbouring curves
_TICK_WIDTH = 8  # characters
_MOST_WRITTEN = 8  # rows or columns of a phase diagram whose cells show their numbers


class _Sweep:
    """Which settings vary, and how each grid point reads."""

    def __init__(self, shares: pd.DataFrame) -> None:
        self.shares = shares.assign(open=(shares.undecided + shares.failed) / shares.runs)
        self.texts = texts = shares[list(_SETTINGS)].map(_text)
        # M given as a rule in N is one setting, however it changes with N.
        texts["samples"] = shares.samples_rule.where(shares.samples_rule != "", texts.samples)
        self.varying: list[str] = []
        for key in _SETTINGS:  # one that follows from the others, such as the noise, is left out
            if self._count([*self.varying, key]) > self._count(self.varying):
                self.varying.append(key)
        self.unknown = "undecided" + " or failed" * bool(shares.failed.any())

    def _count(self, keys: list[str]) -> int:
        return len(self.texts[keys].drop_duplicates()) if keys else 1

    def phrase(self, row: int, keys: list[str]) -> str:
        texts = self.texts.loc[row]
        return ", ".join(_SETTINGS[key][1].format(texts[key]) for key in keys if texts[key])

    @property
    def title(self) -> str:
        """What all the grid points have in common."""
        keys = ["order", "dimension", *(k for k in _SETTINGS if k not in ("order", "dimension"))]
        return self.phrase(self.texts.index[0], [k for k in keys if self.texts[k].nunique() == 1])

    def places(self, key: str) -> tuple[pd.Series, list[str]]:
        """Each row's rank among the values of a setting, and their names."""
        column = self.shares[key]
        rows = (
            column.sort_values(kind="stable").index if column.dtype.kind in "if" else column.index
        )
        names = list(self.texts[key][rows].unique())
        return self.texts[key].map(names.index), [name or "default" for name in names]


def _text(value: object) -> str:
    if isinstance(value, str):
        first, *others = value.split(" ")
        if len(others) > 1 and set(others) == {first}:
            return f"{len(others) + 1}×{first}"
        return in_words(value).replace("$", r"\$")
    return "" if pd.isna(value) else f"{value:g}"


def plot_shares(shares: pd.DataFrame, path: Location | None, ax: Axes | None) -> Figure:
    sweep = _Sweep(shares)
    if ax is not None:
        _draw_curves(ax, sweep, "all_found", "estimate")
        _draw_curves(ax, sweep, "all_found", "open", faint=True)
        ax.plot([], [], ":", color="0.4", label=sweep.unknown)
        ax.set(title=sweep.title, ylabel="share that recovers every spike")
        ax.legend()
        return finished(ax, path)
    with journal_style():
        phases = len(sweep.varying) == 2
        figure, axes = panels(2 + phases, 2, height=2.3)
        for letter, each, (event, title) in zip(
            "acd", axes[:1] + axes[2:], _EVENTS.items(), strict=False
        ):
            _draw_curves(each, sweep, event, "estimate")
            each.set_title(f"({letter}) {title}")
        _draw_curves(axes[1], sweep, "all_found", "open")
        axes[1].set_title(f"(b) {sweep.unknown.capitalize()}")
        for each in axes[0:3:2]:
            each.set_ylabel("share of runs, with 95% interval")
        if phases:
            _draw_cells(axes[4], sweep, "estimate", "(e) Every spike", marked=False)
            _draw_cells(axes[5], sweep, "open", f"(f) {sweep.unknown.capitalize()}", marked=False)
        if len(sweep.varying) > 1:
            figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        figure.suptitle(sweep.title, wrap=True)
        return finished(axes[0], path)


def plot_phases(shares: pd.DataFrame, path: Location | None, ax: Axes | None) -> Figure:
    sweep = _Sweep(shares)
    if len(sweep.varying) != 2:
        raise ValueError(
            f"a phase diagram needs two settings that vary, but here {len(sweep.varying)} do "
            f"({', '.join(sweep.varying)}): select rows of the table, or sweep over more"
        )
    title = f"Share that recovers every spike (in brackets: {sweep.unknown})\n{sweep.title}"
    with journal_style(ax):
        ax = ax or panels(1, 1, height=4)[1][0]
        _draw_cells(ax, sweep, "estimate", title, marked=True)
        return finished(ax, path)


def _draw_curves(axes: Axes, sweep: _Sweep, event: str, column: str, faint: bool = False) -> None:
    across, *others = sweep.varying or ["samples"]
    if across in ("samples", "dimension"):
        x = sweep.shares[across]
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        x, names = sweep.places(across)
        axes.set_xticks(
            range(len(names)),
            ["\n".join(wrap(name, _TICK_WIDTH, break_long_words=False)) for name in names],
        )
    rows = sweep.shares.assign(x=x)[sweep.shares.outcome == event]
    curves = rows.groupby(lambda row: sweep.phrase(row, others), sort=False)
    for number, (name, points) in enumerate(curves):
        points, colour = points.sort_values("x"), COLOURS[number % len(COLOURS)]
        if faint:
            axes.plot(points.x, points[column], ":", color=colour, lw=0.9)
            continue
        look: dict[str, Any] = {
            "marker": MARKERS[number % len(MARKERS)],
            "ls": DASHES[number % len(DASHES)],
        }
        (line,) = axes.plot(points.x, points[column], color=colour, label=name or None, **look)
        aside = _DODGE * (number - (len(curves) - 1) / 2)
        shifted = offset_copy(axes.transData, axes.get_figure(root=True), aside, 0, "points")
        line.set_transform(shifted)
        if column == "estimate":
            for place, low, high in zip(points.x, points.low, points.high, strict=True):
                bar = Line2D([place] * 2, [low, high], color=colour, lw=0.7, transform=shifted)
                axes.add_artist(bar)
    axes.set(xlabel=_SETTINGS[across][0], ylim=(-0.03, 1.03))


def _draw_cells(axes: Axes, sweep: _Sweep, column: str, title: str, marked: bool) -> None:
    """With `marked`, each cell also shows its undecided share, as a number or else as a dot."""
    (x, x_names), (y, y_names) = map(sweep.places, sweep.varying)
    rows = sweep.shares.assign(x=x, y=y)[sweep.shares.outcome == "all_found"]
    cells = np.full((len(y_names), len(x_names)), np.nan)
    cells[rows.y, rows.x] = rows[column]
    colours = "viridis" if column == "estimate" else "Greys_r"
    image = axes.imshow(cells, colours, vmin=0, vmax=1, origin="lower", aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="share of runs")
    if max(cells.shape) <= _MOST_WRITTEN:
        for row in rows.itertuples():
            value, unknown = getattr(row, column), f"\n({row.open:.0%})" * (marked and row.open > 0)
            colour = "black" if value > 0.55 else "white"
            axes.text(
                row.x,
                row.y,
                f"{value:.0%}{unknown}",
                color=colour,
                ha="center",
                va="center",
                size=7,
            )
    elif marked:
        axes.scatter(rows.x, rows.y, 30 * rows.open, "white")
        title = title.replace("in brackets", "area of dots")
    tilt: dict[str, Any] = {"rotation": 40, "ha": "right"} if len("".join(x_names)) > 24 else {}
    axes.set_xticks(range(len(x_names)), x_names, **tilt)
    axes.set_yticks(range(len(y_names)), y_names)
    x_label, y_label = (_SETTINGS[key][0] for key in sweep.varying)
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
