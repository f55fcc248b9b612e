"""Shares of recovery across a sweep, from the table that `multispike.shares` gives."""

from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from multispike.files.storage import Location
from multispike.plots.finishing import finished
from multispike.plots.style import end_at_one, journal_style, look_of, panels
from multispike.support.declarations import in_words

EVENT_TITLES = {
    "all_found": "Every spike",
    "any_found": "At least one spike",
    "first_found": "The first predicted pair",
    "as_predicted": "Every predicted pair",
}
# Each setting's name on an axis and in a legend. Of those that vary, the first runs across.
# The fields of a user's own method go by their names, after these.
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
}
_LAST_SETTINGS = {
    "t_end": ("end time", "until $t$ = {}"),
    "threshold": ("threshold", "threshold {}"),
    "noise": ("noise", "noise {}"),
}
_TICK_WIDTH = 8  # characters
_MOST_WRITTEN = 8  # rows or columns of a phase diagram whose cells show their numbers


class Grid:
    """Which settings vary, and how each grid point reads."""

    def __init__(self, shares: pd.DataFrame) -> None:
        self.shares = shares.assign(open=(shares.undecided + shares.failed) / shares.runs)
        labels = shares.columns[: shares.columns.get_loc("outcome")]
        rules = {f"{key}_rule": key for key in labels if f"{key}_rule" in labels}
        own = labels.difference([*_SETTINGS, *_LAST_SETTINGS, *rules], sort=False)
        self.names = _SETTINGS | {key: (key, f"{key} {{}}") for key in own} | _LAST_SETTINGS
        self.texts = texts = shares[list(self.names)].map(_text)
        for rule, key in rules.items():  # a rule is one setting, however its value changes with N
            texts[key] = shares[rule].where(shares[rule] != "", texts[key])
        self.varying: list[str] = []
        for key in self.names:  # one that follows from the others, such as the noise, is left out
            if self._count([*self.varying, key]) > self._count(self.varying):
                self.varying.append(key)
        self.unknown = "undecided" + " or failed" * bool(shares.failed.any())

    def _count(self, keys: list[str]) -> int:
        return len(self.texts[keys].drop_duplicates()) if keys else 1

    def phrase(self, row: int, keys: list[str]) -> str:
        texts = self.texts.loc[row]
        return ", ".join(self.names[key][1].format(texts[key]) for key in keys if texts[key])

    @property
    def title(self) -> str:
        """What all the grid points have in common."""
        keys = dict.fromkeys(["order", "dimension", *self.names])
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
    if isinstance(value, bool):
        return str(value)
    return "" if pd.isna(value) else f"{value:g}"


def plot_shares(shares: pd.DataFrame, path: Location | None, ax: Axes | None) -> Figure:
    sweep = Grid(shares)
    if ax is not None:
        _draw_curves(ax, sweep, "all_found", "estimate")
        _draw_curves(ax, sweep, "all_found", "open", faint=True)
        ax.plot([], [], ":", color="0.4", label=sweep.unknown)
        ax.set(title=sweep.title, ylabel="share that recovers every spike")
        ax.legend()
        return finished(ax, path)
    with journal_style():
        figure, axes = panels(3, 2, height=2.3)
        unknown, last = axes[1], axes[5]
        for letter, each, (event, title) in zip(
            "acde", axes[:1] + axes[2:], EVENT_TITLES.items(), strict=False
        ):
            _draw_curves(each, sweep, event, "estimate")
            each.set_title(f"({letter}) {title}")
        _draw_curves(unknown, sweep, "all_found", "open")
        unknown.set_title(f"(b) {sweep.unknown.capitalize()}")
        for each in axes[::2]:
            each.set_ylabel("share of runs, with 95% interval")
        if len(sweep.varying) == 2:
            _draw_cells(last, sweep, f"(f) Every spike (in brackets: {sweep.unknown})")
        else:
            last.remove()
        if len(sweep.varying) > 1:
            figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        figure.suptitle(sweep.title, wrap=True)
        return finished(axes[0], path)


def plot_phases(shares: pd.DataFrame, path: Location | None, ax: Axes | None) -> Figure:
    sweep = Grid(shares)
    if len(sweep.varying) != 2:
        raise ValueError(
            f"a phase diagram needs two settings that vary, but here {len(sweep.varying)} do "
            f"({', '.join(sweep.varying)}): select rows of the table, or sweep over more"
        )
    title = f"Share that recovers every spike (in brackets: {sweep.unknown})\n{sweep.title}"
    with journal_style(ax):
        ax = ax or panels(1, 1, height=4)[1][0]
        _draw_cells(ax, sweep, title)
        return finished(ax, path)


def _draw_curves(axes: Axes, sweep: Grid, event: str, column: str, faint: bool = False) -> None:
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
        points, look = points.sort_values("x"), look_of(number)
        if faint:
            axes.plot(points.x, points[column], ":", color=look["color"], lw=0.9)
            continue
        axes.plot(points.x, points[column], label=name or None, **look)
        if column == "estimate":
            axes.vlines(points.x, points.low, points.high, color=look["color"], lw=0.7)
            for end in (points.low, points.high):  # which tell intervals apart where they overlap
                axes.scatter(points.x, end, 25, look["color"], marker="_", linewidths=0.7)
    axes.set(xlabel=sweep.names[across][0], ylim=(-0.03, 1))
    end_at_one(axes)


def _draw_cells(axes: Axes, sweep: Grid, title: str) -> None:
    """Each cell also shows its undecided share, as a number or else as a dot."""
    (x, x_names), (y, y_names) = map(sweep.places, sweep.varying)
    rows = sweep.shares.assign(x=x, y=y)[sweep.shares.outcome == "all_found"]
    cells = np.full((len(y_names), len(x_names)), np.nan)
    cells[rows.y, rows.x] = rows.estimate
    image = axes.imshow(cells, "viridis", vmin=0, vmax=1, origin="lower", aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="share of runs")
    if max(cells.shape) <= _MOST_WRITTEN:
        for row in rows.itertuples():
            value, unknown = row.estimate, f"\n({row.open:.0%})" * (row.open > 0)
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
    else:
        axes.scatter(rows.x, rows.y, 30 * rows.open, "white")
        title = title.replace("in brackets", "area of dots")
    tilt: dict[str, Any] = {"rotation": 40, "ha": "right"} if len("".join(x_names)) > 24 else {}
    axes.set_xticks(range(len(x_names)), x_names, **tilt)
    axes.set_yticks(range(len(y_names)), y_names)
    x_label, y_label = (sweep.names[key][0] for key in sweep.varying)
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
