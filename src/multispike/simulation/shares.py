"""How often the runs of a table recover, with the runs that could not tell."""

from typing import TYPE_CHECKING

import pandas as pd

from multispike.files.storage import Location
from multispike.model.spiked import Model
from multispike.simulation.grid import MODEL_KEYS, labels_of
from multispike.simulation.options import METHOD_SETTINGS
from multispike.simulation.outcomes import Outcome
from multispike.support.intervals import exact_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

EVENTS = ("first_found", "all_found", "as_predicted")
_LABELS = (*MODEL_KEYS, "samples_rule", "method", *METHOD_SETTINGS, "noise")
_TEXTS = ("snrs", "weights", "spike_overlaps", "samples_rule")


def shares(table: pd.DataFrame) -> pd.DataFrame:
    """For each grid point and event: the share of all runs that showed it, with a 95% interval.

    Undecided and failed runs did not show it, so their counts stand beside each share.
    """
    if "dimension" not in table and "model" in table.attrs:
        table = table.assign(**labels_of(Model(**table.attrs["model"]), ""))
    if missing := [name for name in (*_LABELS, *EVENTS, "outcome") if name not in table]:
        raise ValueError(f"the table has no column {missing[0]!r}: pass what `sweep` returns")
    table = table.assign(**{name: table[name].map(_text) for name in _TEXTS})
    rows = []
    for labels, runs in table.groupby(list(_LABELS), sort=False, dropna=False):
        counts = {str(each): int((runs.outcome == each).sum()) for each in list(Outcome)[1:]}
        for event in EVENTS:
            hits, size = int(runs[event].sum()), len(runs)
            low, high = exact_interval(hits, size, 0.05)
            numbers = {"estimate": hits / size, "low": low, "high": high, "runs": size}
            rows.append(dict(zip(_LABELS, labels, strict=True), outcome=event) | numbers | counts)
    return pd.DataFrame(rows)


def _text(value: object) -> str:
    """A CSV file turns empty text into NaN, and a lone SNR into a number."""
    return "" if pd.isna(value) else str(value)


def plot_sweep(
    table: pd.DataFrame, path: Location | None = None, *, ax: "Axes | None" = None
) -> "Figure":
    """The shares across a sweep, with a phase diagram if two settings vary.

    On `ax`, only the share that recovers every spike, and the share that is undecided.
    """
    from multispike.plots.sweeps import plot_shares

    return plot_shares(shares(table), path, ax)


def plot_phase_diagram(
    table: pd.DataFrame, path: Location | None = None, *, ax: "Axes | None" = None
) -> "Figure":
    """The share that recovers every spike, over the two settings that vary in a sweep."""
    from multispike.plots.sweeps import plot_phases

    return plot_phases(shares(table), path, ax)
