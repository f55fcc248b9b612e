"""Beyond the paper: at M = c·N^(p−2), the limit law predicts what the flow recovers, and when."""

from dataclasses import replace

import numpy as np
import pandas as pd

from multispike.paper.claims.estimates import Estimate
from multispike.paper.claims.exponent import fitted_alpha
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import stacked
from multispike.paper.claims.tensor.comparisons import (
    Grid,
    agreement_check,
    arrived_by,
    power_of_ten,
    shown,
)
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.outcomes import Outcome

SNRS, DIMENSIONS, SMALL_DIMENSION = (2, 1), (1e3, 1e4, 1e6), 20
END = 6  # t/√M. Shorter runs would hardly feel the noise's memory
RATIOS = {3: (0.01, 0.05, 0.25, 1.25, 6.25), 4: (0.0004, 0.002, 0.01, 0.05, 0.25)}
GRIDS = (
    Grid("exact", 3, SNRS, "lazy", RATIOS[3], DIMENSIONS, planned=600, controls=100, end=END),
    Grid("asymptotic", 4, SNRS, "asymptotic", RATIOS[4], DIMENSIONS, 600, controls=100, end=END),
)
EVENTS = {
    "all_found": "every spike",
    "first_found": "the first predicted pair",
    "as_predicted": "the whole greedy selection",
}
MATCHINGS = ("", "(0,0)", "(0,1)", "(1,0)", "(1,1)", "(0,0) (1,1)", "(0,1) (1,0)")
TIMES = END * np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1])
LIMIT = "theory: the limit"


def trials(lab: Lab) -> dict[str, Trials]:
    named = {name: each for grid in GRIDS for name, each in grid.trials(lab).items()}
    small = {f"{grid.name} small": replace(grid, noise="lazy") for grid in GRIDS}
    return named | {
        name: grid.runs(lab.stream(name), [SMALL_DIMENSION], 100) for name, grid in small.items()
    }


def outcomes(table: pd.DataFrame) -> pd.DataFrame:
    return table[list(EVENTS)].astype(bool)


def matchings(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({each: table.recovered == each for each in MATCHINGS})


def exponent_check(grid: Grid, alpha: Estimate) -> Check:
    return Check(
        statement="Beyond Theorem 1.2, the exponent",
        quantity=f"α in M ~ N^α for every spike by t = {END}√M, against p − 2 at p = {grid.order}, "
        f"on {grid.name} noise",
        prediction=near(grid.order - 2, allowance=0.02, resolution=0.15),
        estimate=alpha,
    )


def exponent_row(grid: Grid, event: str, alpha: Estimate, runs: pd.DataFrame) -> dict[str, object]:
    return {
        "order": grid.order,
        "noise": grid.name,
        "outcome": EVENTS[event],
        "estimate": alpha.value,
        "low": alpha.low,
        "high": alpha.high,
        "runs": len(runs),
        "undecided": (runs.outcome == Outcome.UNDECIDED).sum(),
        "tolerance": alpha.tolerance,
    }


def curves(grid: Grid, runs: pd.DataFrame, limit: pd.DataFrame) -> list[pd.DataFrame]:
    """Each event's share against c."""
    tables = {power_of_ten(size): each for size, each in runs.groupby("dimension")} | {LIMIT: limit}
    return [
        shown(
            f"{event}_{grid.order}",
            name,
            sorted(set(table.ratio)),
            (each for _, each in table.groupby("ratio")[event]),
        )
        for event in EVENTS
        for name, table in tables.items()
    ]


def laws(grid: Grid, runs: pd.DataFrame, limit: pd.DataFrame) -> list[pd.DataFrame]:
    """Of the hitting times and of the recovered pairs, over the whole grid."""
    parts = []
    smooth, panel = np.geomspace(TIMES[0], END, 30), f"times_{grid.order}"
    for j, name in enumerate(("stronger estimator", "weaker estimator")):
        for series, table, times in ((name, runs, TIMES), (f"{LIMIT}, {name}", limit, smooth)):
            arrived = arrived_by(times)(table).xs(f"hitting_time_{j}", axis=1, level=1)
            parts.append(shown(panel, series, times, arrived.T.to_numpy()))
    places, panel = np.arange(len(MATCHINGS)), f"pairs_{grid.order}"
    parts.append(shown(panel, "runs", places, matchings(runs).T.to_numpy()))
    drawn = shown(panel, LIMIT, places, matchings(limit).T.to_numpy())
    return [*parts, drawn]


def study(lab: Lab) -> Findings:
    tables, limits, checks, exponents, rows = lab.run(trials(lab)), {}, [], [], []
    shares, others = [], []
    for grid in GRIDS:
        between = np.outer(grid.ratios[:-1], 5 ** (np.arange(1, 3) / 3)).ravel().tolist()
        filling = grid.limit(lab.stream("between"), between, 6000)
        limit = limits[grid.name] = grid.limit(lab, grid.ratios, 25_000)
        runs = tables[grid.name]
        quantity = (
            "the shares that recover every spike, the first pair and the greedy selection, "
            f"for the flow at p = {grid.order} on {grid.name} noise"
        )
        checks.append(agreement_check(quantity, tables, {grid.name: limit}, outcomes))
        alphas = {event: fitted_alpha(runs, event) for event in EVENTS}
        exponents.append(exponent_check(grid, alphas["all_found"]))
        rows += [exponent_row(grid, event, alpha, runs) for event, alpha in alphas.items()]
        shares += curves(
            grid, pd.concat([tables[f"{grid.name} small"], runs]), pd.concat([limit, filling])
        )
        others += laws(grid, runs, limit)
    both = "for the flow at p = 3 on exact noise and p = 4 on asymptotic noise"
    checks += [
        agreement_check(
            f"those shares at any one M/N^(p−2), {both}", tables, limits, outcomes, each_to=0.1
        ),
        agreement_check(f"the law of the permutation, {both}", tables, limits, matchings),
        agreement_check(f"the law of the hitting times, {both}", tables, limits, arrived_by(TIMES)),
    ]
    figures = {"critical_limit": stacked(*shares), "critical_laws": stacked(*others)}
    return Findings(checks + exponents, figures | {"exponents": pd.DataFrame(rows)})
