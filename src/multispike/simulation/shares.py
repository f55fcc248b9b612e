"""How often the runs of a table recover, with the runs that could not tell."""

import re
from typing import TYPE_CHECKING, Any

import pandas as pd

from multispike.files.storage import Location
from multispike.model.spiked import Model
from multispike.simulation.grid import MODEL_KEYS, labels_of, numbers_text
from multispike.simulation.options import METHOD_SETTINGS
from multispike.simulation.outcomes import Outcome
from multispike.support.formulas import RULED_SETTINGS
from multispike.support.intervals import exact_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

EVENTS = ("first_found", "all_found", "as_predicted", "any_found")
_SETTINGS = (*METHOD_SETTINGS, "t_end", "threshold")
_TEXTS = ("samples_rule", "method", *(f"{name}_rule" for name in RULED_SETTINGS), "noise")
_LISTS = ("snrs", "weights", "spike_overlaps")
_DIGITS = 12  # pandas reads a CSV file's numbers back only to within rounding


def shares(table: pd.DataFrame) -> pd.DataFrame:
    """For each grid point and event: the share of all runs that showed it, with a 95% interval.

    `table` comes from `ensemble` or `sweep`, or from their CSV files, and may join several. The
    result has the point's settings, the event as `outcome`, then `estimate`, `low`, `high` and
    `runs`. Undecided and failed runs did not show the event, so their counts stand beside it.
    """
    table, labels = labelled(table)
    rows = []
    for point, runs in table.groupby(labels, sort=False, dropna=False):
        counts = {str(each): int((runs.outcome == each).sum()) for each in list(Outcome)[1:]}
        for event in EVENTS:
            hits, size = int(runs[event].sum()), len(runs)
            low, high = exact_interval(hits, size, 0.05)
            numbers = {"estimate": hits / size, "low": low, "high": high, "runs": size}
            rows.append(dict(zip(labels, point, strict=True), outcome=event) | numbers | counts)
    return pd.DataFrame(rows)


def labelled(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table with one spelling for each grid point, and the columns that tell points apart."""
    if "dimension" not in table and "model" in table.attrs:
        table = table.assign(**labels_of(Model(**table.attrs["model"]), ""))
    if "recovered_count" in table:
        table = table.assign(any_found=table.recovered_count > 0)
    if missing := [name for name in (*MODEL_KEYS, *EVENTS, "outcome") if name not in table]:
        raise ValueError(f"the table has no column {missing[0]!r}: pass what `sweep` returns")
    listed = table["own_settings"].dropna().unique() if "own_settings" in table else ()
    settings = [*_SETTINGS, *dict.fromkeys(" ".join(listed).split())]
    labels = [*MODEL_KEYS, *_TEXTS, *settings]
    given = table.reindex(columns=labels)
    texts = {name: given[name].map(_text) for name in (*_TEXTS, *_LISTS)}
    numbers = {name: given[name].map(_rounded) for name in ("samples", *settings)}
    return table.assign(**texts, **numbers), labels


def _text(value: object) -> str:
    """A CSV file turns empty text into NaN, and a lone SNR into a number."""
    if pd.isna(value):
        return ""
    if isinstance(value, str) and not re.fullmatch(r"[\d.]+(e[-+]\d+)?", value):
        return value
    return numbers_text([_rounded(float(str(value)))])


def _rounded(value: Any) -> Any:
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value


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
