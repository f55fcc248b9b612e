"""Beyond the paper: the exponent α in M ~ N^α at which recovery sets in."""

import numpy as np
import pandas as pd

from multispike.paper.claims.estimates import proportion
from multispike.paper.claims.exponent import fitted_alpha
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.outcomes import Outcome

OUTCOMES = {
    "first_found": ("Theorem 1.4(a), Proposition 2.6", "the first predicted pair"),
    "all_found": ("Beyond Theorem 1.2", "every spike"),
    "as_predicted": ("Beyond Theorem 1.4(b)", "the whole greedy selection"),
}


def study(lab: Lab, sweep: pd.DataFrame) -> Findings:
    checks, parts, rows = [], [], []
    sweep = sweep.assign(undecided=sweep.outcome.isin([Outcome.UNDECIDED, Outcome.FAILED]))
    for order, runs in sweep.groupby("order"):
        # M only scales the noise, so relabelling it is the same as simulating the fault.
        faulty = runs.assign(samples=runs.samples * runs.dimension)
        for outcome, (statement, what) in OUTCOMES.items():
            alpha = fitted_alpha(runs, outcome)
            checks.append(
                Check(
                    statement=statement,
                    quantity=f"α in M ~ N^α for {what}, against p − 2 at p = {order}",
                    prediction=near(order - 2, allowance=0.03, resolution=0.15),
                    estimate=alpha,
                    fault="noise too strong by √N, so that α = p − 1",
                    control=fitted_alpha(faulty, outcome),
                )
            )
            rows.append(
                {
                    "order": order,
                    "outcome": what,
                    "estimate": alpha.value,
                    "low": alpha.low,
                    "high": alpha.high,
                    "runs": len(runs),
                    "undecided": runs.undecided.sum(),
                    "tolerance": alpha.tolerance,
                }
            )
        for dimension, points in runs.groupby("dimension"):
            groups, name = points.groupby("samples"), f"$N = 10^{{{np.log10(dimension):.2g}}}$"
            ratios = np.array(list(groups.groups)) / float(dimension) ** (order - 2)
            parts += [
                band(
                    f"{outcome}_{order}",
                    f"band: {name}",
                    ratios,
                    [proportion(each, 0.05) for _, each in groups[outcome]],
                )
                for outcome in (*OUTCOMES, "undecided")
            ]
    return Findings(checks, {"sample_complexity": stacked(*parts), "exponents": pd.DataFrame(rows)})
