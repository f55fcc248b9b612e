"""Recovery probabilities across a user's sweep."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from multispike.plots.sheets import plot_sheet

OUTCOMES = {
    "first_found": "First predicted pair",
    "all_found": "Every spike",
    "as_predicted": "Exactly the greedy selection",
}
_AXES = {
    "samples": "samples $M$",
    "dimension": "dimension $N$",
    "order": "order $p$",
    "snrs": "SNRs",
    "noise": "noise",
}
_LABELS = {
    "samples": "$M$ = {}",
    "dimension": "$N$ = {}",
    "order": "$p$ = {}",
    "snrs": "SNRs {}",
    "noise": "noise {}",
}


def plot_sweep(summary: pd.DataFrame) -> Figure:
    """Across runs the first setting that varies, and the others tell the curves apart."""
    settings = summary[list(_AXES)].map(
        lambda value: value if isinstance(value, str) else f"{value:g}"
    )
    # M given as a power of N is one setting, however it changes with N.
    settings["samples"] = summary.samples_rule.where(summary.samples_rule != "", settings.samples)
    across, *others = [key for key in _AXES if settings[key].nunique() > 1] or ["samples"]
    names = settings.apply(
        lambda row: ", ".join(_LABELS[key].format(row[key]) for key in others), axis=1
    )
    axis: dict[str, Any] = {"xlabel": _AXES[across], "ylim": (-0.03, 1.03), "legend": False}
    if across in ("samples", "dimension"):
        x, axis["xscale"] = summary[across], "log"
    else:
        x, ticks = pd.factorize(settings[across])
        axis |= {
            "xticks": range(len(ticks)),
            "xticklabels": [each.replace(" ", "\n") for each in ticks],
        }
    table = summary.assign(panel=summary.outcome, series="band: " + names, x=x, y=summary.estimate)
    layout = {outcome: axis | {"title": title} for outcome, title in OUTCOMES.items()}
    layout["first_found"] |= {
        "ylabel": "share of runs, with 95% band",
        "legend": "outside" if others else False,
    }
    return plot_sheet(table.sort_values("x", kind="stable"), layout)
