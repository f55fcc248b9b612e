"""Runs at the critical scale M = c·N^(p−2), set against draws of their limit law."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from multispike.methods.catalogue import GradientFlow, Langevin
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import ERROR_RATE, Estimate, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band
from multispike.paper.claims.trials import Tables, Trials
from multispike.paper.claims.verdict import Check, Prediction
from multispike.simulation.critical.limit import critical_limit
from multispike.simulation.driver import solve
from multispike.simulation.options import LOOSE
from multispike.simulation.problem import prepare
from multispike.simulation.rows import Row, row_of
from multispike.support.arrays import Array

STATEMENT = "Beyond Theorem 1.2, the critical limit"
SOLVER_ERROR = 0.003  # in the limit's shares
_KEPT = (
    "seed",
    "outcome",
    "recovered",
    "first_found",
    "all_found",
    "as_predicted",
    "hitting_time",
    "censored",
)

# From a table of runs or of draws, a column of truth values for each event to compare.
Events = Callable[[pd.DataFrame], pd.DataFrame]


def _halve_memory(noise: Any) -> None:
    noise.draws = noise.draws._replace(memory_weight=noise.draws.memory_weight / 2)


def _remove_draws(noise: Any) -> None:
    noise.rng = SimpleNamespace(standard_normal=np.zeros)


FAULTS = {"memory": _halve_memory, "draws": _remove_draws}
FAULT = (
    "asymptotic noise with its memory term halved, or without its draws along the spikes, "
    "whichever shows less"
)


@dataclass(frozen=True)
class Grid:
    """Models at several N and c, run from uniform starts until t = `end`·√M."""

    name: str
    order: int
    snrs: tuple[float, ...]
    noise: str
    ratios: tuple[float, ...]  # c
    dimensions: tuple[float, ...]
    planned: int  # runs at each point. No two share a seed, so that their shares can be pooled
    controls: int  # runs at each c with each fault
    end: float
    heat: float = 0  # T√M

    def model(self, dimension: float, ratio: float) -> Model:
        return Model(dimension, self.order, self.snrs, ratio * dimension ** (self.order - 2))

    def trials(self, lab: Lab) -> dict[str, Trials]:
        named = {self.name: self.runs(lab.stream(self.name), self.dimensions, self.planned)}
        for fault in FAULTS:
            name = f"{self.name} {fault}"
            named[name] = self.runs(lab.stream(name), self.dimensions[:1], self.controls, fault)
        return named

    def runs(self, lab: Lab, dimensions: Sequence[float], planned: int, fault: str = "") -> Trials:
        return [
            partial(self._row, dimension, ratio, seed, fault)
            for dimension in dimensions
            for ratio in self.ratios
            for seed in lab.seeds(planned)
        ]

    def _row(self, dimension: float, ratio: float, seed: int, fault: str) -> Row:
        model = self.model(dimension, ratio)
        root, noise = math.sqrt(model.samples), "asymptotic" if fault else self.noise
        method = Langevin(self.heat / root) if self.heat else GradientFlow()
        problem = prepare(
            model,
            seed=seed,
            noise=noise,
            t_end=self.end * root,
            keep_path=False,
            method=method,
            **LOOSE,
        )
        if self.heat:  # it would never rest, and its hitting times are known once it has arrived
            sooner = replace(problem.schedule, open_ended=True, budget=problem.schedule.end)
            problem = replace(problem, schedule=sooner)
        if fault:
            FAULTS[fault](problem.noise)
        kept = {
            key: value for key, value in row_of(solve(problem)).items() if key.startswith(_KEPT)
        }
        return {"dimension": dimension, "ratio": ratio, "samples": model.samples, **kept}

    def limit(self, lab: Lab, ratios: Sequence[float], planned: int) -> pd.DataFrame:
        lab, settings = lab.stream(f"{self.name} limit"), {"t_end": f"{self.end} M^(1/2)"}
        settings["temperature"] = f"{self.heat}/M^(1/2)"
        return pd.concat(
            critical_limit(
                self.model(self.dimensions[0], ratio),
                lab.size(planned),
                seed=lab.seed(),
                **settings,
            ).assign(ratio=ratio)
            for ratio in ratios
        ).reset_index(drop=True)


def arrived_by(times: Array) -> Events:
    """Whether each estimator has arrived by each t/√M."""

    def events(table: pd.DataFrame) -> pd.DataFrame:
        hitting = table.filter(like="hitting_time_").div(np.sqrt(table.samples), axis=0)
        hitting = hitting.mask(table.filter(like="censored_").to_numpy(bool))
        return pd.concat({time: hitting <= time for time in times}, axis=1)

    return events


def gaps(
    runs: pd.DataFrame, limit: pd.DataFrame, events: Events, *, pooled: bool = True
) -> pd.DataFrame:
    """Each event's share of runs less the limit's, with its standard error.

    Both tables have a column `point`. The gaps are averaged over it, or else listed for each.
    """
    seen, drawn = (events(table).groupby(table.point) for table in (runs, limit))
    shares = seen.mean()
    expected, draws = drawn.mean().loc[shares.index], drawn.size().loc[shares.index]
    # A few runs can all agree by chance, and so their own variance is not enough.
    variance = np.maximum(shares * (1 - shares), expected * (1 - expected))
    values, variances = (
        (shares - expected).to_numpy(),
        variance.mul(1 / seen.size() + 1 / draws, axis=0).to_numpy(),
    )
    if pooled:
        values, variances = values.mean(0), variances.mean(0) / len(shares)
    return pd.DataFrame({"value": values.ravel(), "error": np.sqrt(variances.ravel())})


def largest(table: pd.DataFrame, size: int) -> Estimate:
    """The largest of some `gaps` in absolute value.

    Its interval is too low only if that of the truly largest gap is, but too high if any is. So
    only the lower end divides the error rate among them.
    """
    sizes, errors = table.value.abs(), table.error
    low = (sizes + special.ndtri(ERROR_RATE / 2 / len(table)) * errors).max()
    high = (sizes - special.ndtri(ERROR_RATE / 2) * errors).max()
    return Estimate(sizes.max(), max(low, 0.0), high, size)


def agreement_check(
    quantity: str, tables: Tables, limits: Tables, events: Events, *, each_to: float = 0
) -> Check:
    """That the runs of the grids in `limits` show the events as often as their limits do.

    The gaps are averaged over the grids and over c, where errors of opposite sign could cancel.
    With `each_to`, every one is judged alone instead, to that resolution.
    """

    def points(tables: Tables, suffix: str = "") -> pd.DataFrame:
        parts = [tables[name + suffix] for name in limits]
        named = (
            each.assign(point=name + each.ratio.astype(str))
            for name, each in zip(limits, parts, strict=True)
        )
        return pd.concat(named, ignore_index=True)

    def gap(suffix: str = "") -> Estimate:
        runs = points(tables, suffix)
        return largest(gaps(runs, limit, events, pooled=not each_to), len(runs))

    limit = points(limits)
    return Check(
        statement=STATEMENT,
        quantity=f"largest gap from the limit in {quantity}",
        prediction=Prediction(0, SOLVER_ERROR, resolution=each_to or 0.03),
        estimate=gap(),
        fault=FAULT,
        control=min((gap(f" {fault}") for fault in FAULTS), key=lambda each: each.low),
    )


def shown(panel: str, series: str, x: ArrayLike, columns: Iterable[ArrayLike]) -> pd.DataFrame:
    """The share of true values in each column, with its 95% interval, as a series of a figure."""
    return band(panel, series, x, [proportion(each, 0.05) for each in columns])


def power_of_ten(dimension: float) -> str:
    power = math.log10(dimension)
    return f"$N = 10^{{{power:g}}}$" if power.is_integer() else f"$N$ = {dimension:g}"
