"""The shares that have recovered, against time."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from multispike.files.storage import Location
from multispike.plots.finishing import finished
from multispike.plots.style import COLOURS, end_at_one, journal_style, panels
from multispike.plots.sweeps import EVENT_TITLES, Grid


def plot_curves(
    settings: pd.DataFrame,
    curves: list[dict[str, pd.DataFrame]],
    path: Location | None,
    ax: Axes | None,
) -> Figure:
    """A row of `multispike.shares` for each grid point, and each one's curves by event."""
    grid = Grid(settings)
    with journal_style(ax):
        if ax is None:
            ax = panels(1, 1, height=3.5)[1][0]
            ax.set_title(grid.title, wrap=True)
        earlier = sum(line.get_gid() == "all_found" for line in ax.lines)
        for row, events in enumerate(curves):
            colour, name = COLOURS[(earlier + row) % len(COLOURS)], _name(grid, row)
            for event, dashes in (("all_found", "-"), ("any_found", ":")):
                times, shares = events[event].time.tolist(), events[event].share.tolist()
                label = f"{name}: {EVENT_TITLES[event].lower()}"
                steps = times[:1] + times, [0] * bool(times) + shares
                ax.step(*steps, dashes, where="post", color=colour, label=label, gid=event)
                if events["any_found"].equals(events["all_found"]):
                    break
        ax.set(xscale="log", xlabel="time $t$", ylabel="share recovered", ylim=(-0.03, 1.03))
        end_at_one(ax)
        ax.legend(fontsize="small")
        return finished(ax, path)


def _name(grid: Grid, row: int) -> str:
    if grid.shares.noise[row] != "limit":
        return grid.phrase(row, grid.varying or ["dimension", "method"])
    others = grid.phrase(row, [key for key in grid.varying if key != "noise"])
    return f"the limit, {others}" if others else "the limit"
