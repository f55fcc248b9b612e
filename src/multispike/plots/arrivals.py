"""The shares that have recovered, against time."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from multispike.files.storage import Location
from multispike.plots.finishing import finished
from multispike.plots.style import COLOURS, end_at_one, journal_style, panels
from multispike.plots.sweeps import _Sweep

_MARK = "arrivals"  # on our curves, so that a later call goes on with the next colour


def plot_curves(
    settings: pd.DataFrame,
    curves: list[dict[str, pd.DataFrame]],
    path: Location | None,
    ax: Axes | None,
) -> Figure:
    """A row of `multispike.shares` for each grid point, and each one's curves by event."""
    sweep = _Sweep(settings)
    with journal_style(ax):
        ax = ax or panels(1, 1, height=3.5)[1][0]
        earlier = sum(line.get_gid() == _MARK for line in ax.lines)
        for row, events in enumerate(curves):
            colour = COLOURS[(earlier + row) % len(COLOURS)]
            name = sweep.phrase(row, sweep.varying)
            if settings.noise[row] == "limit":
                name = (
                    name.replace("noise limit", "").strip(", ") + ", in the limit" * bool(name)
                    or "the limit"
                )
            name = name or sweep.phrase(row, ["dimension", "method"])
            every, some = events["all_found"], events["any_found"]
            (line,) = ax.step(
                *_from_zero(every), where="post", color=colour, label=f"{name}: every spike"
            )
            line.set_gid(_MARK)
            if not some.equals(every):
                ax.step(
                    *_from_zero(some),
                    ":",
                    where="post",
                    color=colour,
                    label=f"{name}: at least one",
                )
        ax.set(
            xscale="log", xlabel="time $t$", ylabel="share recovered by then", ylim=(-0.03, 1.03)
        )
        if not earlier:
            ax.set_title(sweep.title, wrap=True)
        end_at_one(ax)
        ax.legend()
        return finished(ax, path)


def _from_zero(curve: pd.DataFrame) -> tuple[list[float], list[float]]:
    return [*curve.time[:1], *curve.time], [0.0] * bool(len(curve)) + [*curve.share]
