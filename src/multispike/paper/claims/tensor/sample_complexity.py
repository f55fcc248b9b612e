"""Beyond the paper: the exponent α in M ~ N^α at which recovery sets in.

The model is logit P = a + b·(log M − α·log N). Grid points share their seeds, which sharpens α, so
the standard error is clustered by seed.
"""

import numpy as np
import pandas as pd
from scipy.optimize import root
from scipy.special import expit

from multispike.paper.claims.estimates import Estimate, proportion, with_standard_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.support.arrays import Array

OUTCOMES = {
    "first_found": ("Theorem 1.4(a), Proposition 2.6", "the first predicted pair"),
    "all_found": ("Beyond Theorem 1.2", "every spike"),
    "as_predicted": ("Beyond Theorem 1.4(b)", "the whole greedy selection"),
}


def fitted_alpha(runs: pd.DataFrame, outcome: str) -> Estimate:
    logs = np.log(runs[["samples", "dimension"]].to_numpy(float))
    design, found = (
        np.column_stack([logs - logs.mean(0), np.ones(len(runs))]),
        runs[outcome].to_numpy(float),
    )

    def information(weights: Array) -> Array:
        chance = expit(design @ weights)
        return design.T * (chance * (1 - chance)) @ design

    solution = root(
        lambda weights: design.T @ (expit(design @ weights) - found), np.zeros(3), jac=information
    )
    by_samples, by_dimension, _ = weights = solution.x
    if not solution.success or by_samples <= 0 or found.min() == found.max():
        return Estimate(np.nan, -np.inf, np.inf, len(runs))  # the grid shows no transition
    scores = pd.DataFrame(design * (found - expit(design @ weights))[:, None])
    clusters = scores.groupby(runs.seed.to_numpy()).sum().to_numpy()
    sensitivity = np.array([by_dimension / by_samples, -1, 0]) / by_samples
    error = float(np.linalg.norm(clusters @ np.linalg.pinv(information(weights)) @ sensitivity))
    return with_standard_error(-by_dimension / by_samples, error, len(runs), len(clusters) - 1)


def study(lab: Lab, sweep: pd.DataFrame) -> Findings:
    checks, parts, rows = [], [], []
    sweep = sweep.assign(cut_short=sweep.filter(like="censored").any(axis=1))
    for order, runs in sweep.groupby("order"):
        # M only scales the noise, so relabelling it is the same as simulating the fault.
        faulty = runs.assign(samples=runs.samples * runs.dimension)
        for outcome, (statement, what) in OUTCOMES.items():
            alpha = fitted_alpha(runs, outcome)
            checks.append(
                Check(
                    statement,
                    f"α in M ~ N^α for {what}, against p − 2 at p = {order}",
                    near(order - 2, allowance=0.03, resolution=0.15),
                    alpha,
                    "noise too strong by √N, so that α = p − 1",
                    fitted_alpha(faulty, outcome),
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
                    "cut_short": runs.cut_short.sum(),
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
                for outcome in OUTCOMES
            ]
    return Findings(checks, {"sample_complexity": stacked(*parts), "exponents": pd.DataFrame(rows)})
