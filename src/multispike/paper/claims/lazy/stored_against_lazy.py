"""Ensembles agree between stored and lazy noise, at default and at loose tolerances.

The number of spikes recovered hardly changes with M, so the rows compare two things that do.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.ensembles import tasks_for
from multispike.simulation.options import LOOSE
from multispike.simulation.outcomes import Outcome
from multispike.simulation.workers import rows_of
from multispike.support.arrays import Array


def departures(runs: pd.DataFrame) -> Array:
    """How many pairs are recovered but not predicted, or the reverse."""
    pairs = zip(runs.recovered, runs.predicted, strict=True)
    return np.array(
        [len(set(found.split()) ^ set(predicted.split())) for found, predicted in pairs]
    )


def log_error(runs: pd.DataFrame) -> Array:
    """Of the best correlation at the end. Where a spike is recovered it is about −log M."""
    return np.log(1 - runs.filter(regex=r"^m_\d").abs().max(axis=1).to_numpy())


class Measure(NamedTuple):
    name: str
    of: Callable[[pd.DataFrame], Array]
    resolution: float

    def difference(self, first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
        """Paired by seed, which fixes the start under every noise."""
        return mean(self.of(first) - self.of(second))


MEASURES = (
    Measure("pairs that depart from the greedy selection", departures, 0.37),
    Measure("log(1 − m) of the best pair", log_error, 0.2),
)


def lazy_twin(stored: pd.DataFrame, **options: Any) -> Trials:
    row = stored.iloc[0]
    model = Model(row.dimension, row.order, row.snrs.split(), row.samples)
    options |= {"t_end": row.end_time, "noise": "lazy"}
    for task in tasks_for(model, stored.seed.tolist(), "any", options):
        yield partial(next, rows_of([task], workers=1))


def trials(lab: Lab, sweep: pd.DataFrame) -> dict[str, Trials]:
    named = {}
    for point, stored in sweep.groupby("point"):
        named[f"{point} default"] = lazy_twin(stored)
        named[f"{point} loose"] = lazy_twin(stored, **LOOSE)
    return named


def panels(title: str, tables: dict[str, pd.DataFrame]) -> list[pd.DataFrame]:
    """The shares with 0 to 3 spikes and that undecided, and the distribution of the departures."""
    parts = []
    for name, table in tables.items():
        counts = [table.recovered_count == k for k in range(4)]
        shares = [proportion(each) for each in (*counts, table.outcome == Outcome.UNDECIDED)]
        within = [proportion(departures(table) <= k) for k in range(5)]
        parts += [
            band(f"count: {title}", name, range(5), shares),
            band(f"departures: {title}", name, range(5), within),
        ]
    return parts


def study(lab: Lab, sweep: pd.DataFrame) -> Findings:
    runs, checks, parts = lab.run(trials(lab, sweep)), [], []
    for point, stored in sweep.groupby("point"):
        dimension = stored.dimension.iloc[0]
        twins = runs[f"{point} default"], runs[f"{point} loose"]
        checks += [
            Check(
                statement=f"Lazy noise: {subject}",
                quantity=f"mean difference in {each.name}, stored less lazy noise, N = {dimension}",
                prediction=near(0, resolution=each.resolution),
                estimate=each.difference(stored, lazy),
            )
            for subject, lazy in zip(("ensembles", "loose tolerances"), twins, strict=True)
            for each in MEASURES
        ]
        names = ("stored", "lazy", r"lazy, $\epsilon = 10^{-3}$")
        tables = dict(zip(names, (stored, *twins), strict=True))
        parts += panels(f"$N$ = {dimension}", tables)
    return Findings(checks, {"stored_against_lazy": stacked(*parts)})
