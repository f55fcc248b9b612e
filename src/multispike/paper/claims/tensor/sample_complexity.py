"""Beyond the paper: the exponent α in M ~ N^α at which recovery sets in."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special, stats

from multispike.model.spiked import Model
from multispike.paper.claims.estimates import ERROR_RATE, Estimate, computed, proportion
from multispike.paper.claims.exponent import Transition, bent_transition
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.ladders import (
    EXCESS,
    FAULT,
    ladder,
    power_of_ten,
    with_undecided,
)
from multispike.paper.claims.trials import table_of
from multispike.paper.claims.verdict import Check, Findings, Prediction, near

OUTCOMES = {
    "first_found": ("Theorem 1.4(a)", "the first predicted pair"),
    "all_found": ("Beyond Theorem 1.2", "every spike"),
    "as_predicted": ("Beyond Theorem 1.4(b)", "the whole greedy selection"),
}
_CONTROL_SEEDS = 40


def faulty_ladder(lab: Lab, runs: pd.DataFrame) -> pd.DataFrame:
    """The sweep's grid at its smallest and largest N, simulated again with the fault."""
    points = runs.drop_duplicates("point")
    ends = points[points.dimension.isin(points.dimension.agg(["min", "max"]))]
    models = [Model(r.dimension, r.order, r.snrs.split(), r.samples) for r in ends.itertuples()]
    return table_of(ladder(models, lab.seeds(_CONTROL_SEEDS), excess=EXCESS))


def misfit(runs: pd.DataFrame, fit: Transition) -> Estimate:
    """The largest deviance residual of a grid point's count of runs that recover every spike."""
    points = runs.groupby(["samples", "dimension"]).all_found.agg(["mean", "size"]).reset_index()
    seen, fitted = points["mean"].to_numpy(), fit.share(points.samples, points.dimension)
    divergence = special.rel_entr(seen, fitted) + special.rel_entr(1 - seen, 1 - fitted)
    deviance = 2 * points["size"].to_numpy() * divergence
    return computed(np.sqrt(deviance.max()), rounding=0.5, size=len(runs))


def fit_check(order: int, runs: pd.DataFrame, fit: Transition) -> Check:
    """The control turns the curve about the middle of the sweep's N."""
    turned = replace(
        fit,
        alpha=replace(fit.alpha, value=fit.alpha.value + EXCESS),
        middle=fit.middle - EXCESS * np.log(runs.dimension.to_numpy(float)).mean(),
    )
    return Check(
        statement="Beyond Theorem 1.2",
        quantity=f"largest gap from the fitted curve to a share, in standard errors, p = {order}",
        prediction=Prediction(high=round(stats.norm.isf(ERROR_RATE / 2), 1)),
        estimate=misfit(runs, fit),
        fault=f"α larger by {EXCESS:g} in the curve",
        control=misfit(runs, turned),
    )


def exponent_check(order: int, event: str, fit: Transition, faulty: pd.DataFrame) -> Check:
    statement, what = OUTCOMES[event]
    return Check(
        statement=statement,
        quantity=f"α in M ~ N^α for {what}, against p − 2 at p = {order}",
        prediction=near(order - 2, allowance=0.02, resolution=0.08),
        estimate=fit.alpha,
        fault=FAULT,
        control=bent_transition(faulty, event).alpha,
    )


def exponent_row(order: int, event: str, alpha: Estimate, runs: pd.DataFrame) -> dict[str, object]:
    return {
        "order": order,
        "outcome": OUTCOMES[event][1],
        "estimate": alpha.value,
        "low": alpha.low,
        "high": alpha.high,
        "runs": len(runs),
        "undecided": runs.undecided.sum(),
        "tolerance": alpha.tolerance,
    }


def shares(panel: str, runs: pd.DataFrame, event: str, power: int) -> list[pd.DataFrame]:
    """Against M/N^power, a series for each N."""
    parts = []
    for dimension, points in runs.groupby("dimension"):
        groups = points.groupby("samples")[event]
        ratios = np.array(list(groups.groups)) / float(dimension) ** power
        estimates = [proportion(each, 0.05) for _, each in groups]
        parts.append(band(panel, power_of_ten(dimension), ratios, estimates))
    return parts


def panels(order: int, runs: pd.DataFrame, fits: dict[str, Transition]) -> list[pd.DataFrame]:
    parts = shares(f"undecided_{order}", runs, "undecided", order - 2)
    parts += shares(f"proven_{order}", runs, "all_found", order - 1)
    for event, fit in fits.items():
        parts += shares(f"{event}_{order}", runs, event, order - 2)
        ratios = np.geomspace(parts[-1].x.min(), parts[-1].x.max(), 40)
        middle = np.exp(np.log(runs.dimension.unique().astype(float)).mean())
        fitted = fit.share(ratios * middle ** (order - 2), middle)
        parts.append(curve(f"{event}_{order}", "theory: fit", ratios, fitted, tolerance=0.02))
    return parts


def study(lab: Lab, sweep: pd.DataFrame) -> Findings:
    checks, parts, rows = [], [], []
    for order, runs in with_undecided(sweep).groupby("order", sort=False):
        fits = {event: bent_transition(runs, event) for event in OUTCOMES}
        faulty = faulty_ladder(lab.stream(f"fault at order {order}"), runs)
        checks += [exponent_check(order, event, fit, faulty) for event, fit in fits.items()]
        checks.append(fit_check(order, runs, fits["all_found"]))
        rows += [exponent_row(order, event, fit.alpha, runs) for event, fit in fits.items()]
        parts += panels(order, runs, fits)
    return Findings(checks, {"sample_complexity": stacked(*parts), "exponents": pd.DataFrame(rows)})
