"""The shares of a sweep against M/N^α, where those of all N should fall on one curve."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from multispike.files.storage import Location
from multispike.plots.finishing import finished
from multispike.plots.style import end_at_one, journal_style, look_of, panels
from multispike.plots.sweeps import EVENT_TITLES
from multispike.support.arrays import Array
from multispike.support.intervals import exact_interval


def plot_collapse(
    points: pd.DataFrame,
    exponent: float,
    event: str,
    fit: tuple[str, Callable[[Array], Array]],
    path: Location | None,
    ax: Axes | None,
) -> Figure:
    """`points` has the `hits` among the `runs` at each N and M. `fit` is a label and its curve."""
    points = points.assign(x=points.samples / points.dimension**exponent)
    with journal_style(ax):
        ax = ax or panels(1, 1, height=3.5)[1][0]
        for number, (dimension, some) in enumerate(points.groupby("dimension")):
            counts = zip(some.hits, some.runs, strict=True)
            shares = (some.hits / some.runs).to_numpy()
            bars = abs(np.transpose([exact_interval(*each, 0.05) for each in counts]) - shares)
            look = look_of(number)
            look.update(ls="", label=f"$N$ = {dimension:g}")
            ax.errorbar(some.x, shares, bars, elinewidth=0.6, capsize=2, **look)
        ratios, (label, curve) = np.geomspace(points.x.min(), points.x.max(), 100), fit
        ax.plot(ratios, curve(ratios), color="0.5", lw=0.8, ls="--", label=label)
        ax.set(xscale="log", xlabel=f"$M/N^{{{exponent:.4g}}}$", ylim=(-0.03, 1.03))
        ax.set_ylabel(f"share that recovers {EVENT_TITLES[event].lower()}")
        end_at_one(ax)
        ax.legend()
        return finished(ax, path)
