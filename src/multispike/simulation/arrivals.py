"""When the runs of a table recover, allowing for those that ended too soon to tell."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy

from multispike.files.storage import Location
from multispike.simulation.outcomes import Outcome
from multispike.simulation.shares import labelled, shares

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_arrivals(
    table: pd.DataFrame, path: Location | None = None, *, ax: "Axes | None" = None
) -> "Figure":
    """The share of runs that have every spike by time t, and the share that have at least one.

    `table` comes from `ensemble`, `sweep` or `critical_limit`, and each grid point gets its curves.
    They are Kaplan and Meier's: an undecided run counts until it ended, a stuck run counts for
    ever, and a failed run not at all. A curve stops where its runs did. If it still rises there,
    longer runs would recover more. Calls on one `ax` add to it.
    """
    from multispike.plots.arrivals import plot_curves

    table, labels = labelled(table)
    if "end_time" not in table or "hitting_time_0" not in table:
        raise ValueError("the table has no hitting times: pass what `ensemble` or `sweep` returns")
    if (table.outcome == Outcome.FAILED).all():
        raise ValueError("the table has no run that finished: see its `reason`")
    points = [runs for _, runs in table.groupby(labels, sort=False, dropna=False)]
    curves = [
        {each: arrival_curve(runs, each) for each in ("all_found", "any_found")} for runs in points
    ]
    settings = shares(table).query("outcome == 'all_found'").reset_index(drop=True)
    return plot_curves(settings, curves, path, ax)


def arrival_curve(runs: pd.DataFrame, event: str) -> pd.DataFrame:
    """From each `time` on, the `share` that has shown "all_found" or "any_found"."""
    runs = runs[runs.outcome != Outcome.FAILED]
    if runs.empty:
        return pd.DataFrame({"time": [], "share": []})
    times = runs.filter(regex=r"^hitting_time_\d+$").to_numpy(float)
    waiting = runs.filter(regex=r"^censored_\d+$").to_numpy(float) != 0  # NaN: no such estimator
    arrivals = pd.DataFrame(np.where(waiting | np.isinf(times), np.nan, times))
    when = arrivals.max(axis=1) if event == "all_found" else arrivals.min(axis=1)
    seen, last = runs[event].to_numpy(bool), runs.end_time.max()
    watched = np.where(runs.outcome == Outcome.UNDECIDED, runs.end_time, last)
    sample = scipy.stats.CensoredData.right_censored(np.where(seen, when, watched), ~seen)
    law = scipy.stats.ecdf(sample).cdf
    curve = {"time": [*law.quantiles, last], "share": [*law.probabilities, law.probabilities[-1]]}
    return pd.DataFrame(curve)
