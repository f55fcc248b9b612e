"""Eqs. (1.12) and (4.3): early growth, envelopes and hitting times."""

from dataclasses import replace

import numpy as np
import pandas as pd

from multispike.model import theory
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean, proportion, slope
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.setups import proven_regime, run_past, typical_seeds, with_drift
from multispike.paper.claims.verdict import ALMOST_ALWAYS, Check, Findings, near
from multispike.simulation.run import Run
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

DIMENSIONS = (1e4, 1e6, 1e8)
ENVELOPE = 0.1  # C₀ of (4.4) and (4.5)
WEAK_DRIFT = "drift with p − 1 for the factor p"


def first_arrivals(lab: Lab, model: Model, planned: int, factor: float = 1.0) -> list[Run]:
    fault, seeds = with_drift(model, factor), typical_seeds(lab, model, planned)
    return [run_past(model, seed, 0, fault, tolerance=1e-5, noise_tolerance=1e-3) for seed in seeds]


def log_times(runs: list[Run]) -> Array:
    return np.log([min(run.hitting_times.min(), run.times[-1]) for run in runs])


def delay(runs: list[Run]) -> Estimate:
    """The mean log ratio of the first hitting time to (1.12)."""
    due = [run.predicted_times.min() for run in runs]
    return mean(log_times(runs) - np.log(due))


def envelope(run: Run, factor: float) -> Array:
    """(4.4) or (4.5) for every entry, at every time of the run."""
    start, order = run.start_correlations, run.model.order
    rates = factor * order * (order - 2) * theory.initialization_matrix(run.model, start)
    left = np.maximum(1 - rates * run.times[:, None, None], 1e-100)
    return np.abs(start) * left ** (-1 / (order - 2))


def enveloped(run: Run) -> bool:
    """Whether every growing entry obeys (4.3) until one reaches N^(−(p−2)/(2(p−1)))."""
    order, sizes = run.model.order, np.abs(run.correlations)
    level = run.model.dimension ** (-(order - 2) / (2 * order - 2))
    early = np.maximum.accumulate(sizes.max(axis=(1, 2))) < level
    growing = theory.initialization_matrix(run.model, run.start_correlations) > 0
    slack = 1 + 10 * run.tolerance
    inside = (envelope(run, 1 - ENVELOPE) <= slack * sizes) & (
        sizes <= slack * envelope(run, 1 + ENVELOPE)
    )
    return bool(inside[early][:, growing].all())


def exponent(times: Array) -> Estimate:
    return slope(np.repeat(np.log(DIMENSIONS), times.shape[1]), times)


def study(lab: Lab) -> Findings:
    checks, parts = [], []
    for order in (3, 4):
        models = [proven_regime(each, order) for each in DIMENSIONS]
        runs = [first_arrivals(lab, model, 200) for model in models]
        weak = first_arrivals(lab, models[-1], 30, (order - 1) / order)
        times = np.array([log_times(each) for each in runs])
        lower = [
            log_times(first_arrivals(lab, replace(each, order=order - 1), 30)) for each in models
        ]
        checks += [
            Check(
                statement="Eq. (1.12)",
                quantity=f"mean log of the first hitting time over its prediction, p = {order}, N = 10⁸",
                prediction=near(0, allowance=0.01, resolution=0.01),
                estimate=delay(runs[-1]),
                fault=WEAK_DRIFT,
                control=delay(weak),
            ),
            Check(
                statement="Eq. (1.12), Theorem 1.6",
                quantity=f"exponent in N of the first hitting time, p = {order}",
                prediction=near((order - 2) / 2, allowance=0.01, resolution=0.1),
                estimate=exponent(times),
                fault="drift of order p − 1",
                control=exponent(np.array(lower)),
            ),
            Check(
                statement="Eq. (4.3)",
                quantity=f"share of runs inside the envelopes with C₀ = {ENVELOPE}, p = {order}, N = 10⁸",
                prediction=ALMOST_ALWAYS,
                estimate=proportion([enveloped(run) for run in runs[-1]]),
                fault=WEAK_DRIFT,
                control=proportion([enveloped(run) for run in weak]),
            ),
        ]
        typical = times[-1].mean() + (order / 2 - 1) * np.log(np.divide(DIMENSIONS, DIMENSIONS[-1]))
        parts += [
            band("time", f"$p$ = {order}", DIMENSIONS, [mean(each / np.log(10)) for each in times]),
            curve(
                "time",
                f"theory: slope {order / 2 - 1:g}",
                DIMENSIONS,
                typical / np.log(10),
                tolerance=0.05,
            ),
        ]
    return Findings(checks, {"hitting_times": stacked(*_example(lab), *parts)})


def _example(lab: Lab) -> list[pd.DataFrame]:
    """The winner of the next typical seed between its envelopes."""
    model = proven_regime(1e8, 3)
    seed, shares = typical_seeds(lab, model, 1)[0], np.linspace(0, 0.9, 46)
    due = run_past(model, seed, 0).times[-1] / 2
    run = simulate(model, seed=seed, noise="lazy", times=due * shares)
    paths = {
        "flow": run.correlations,
        "theory: lower envelope": envelope(run, 1 - ENVELOPE),
        "theory: upper envelope": envelope(run, 1 + ENVELOPE),
    }
    return [
        curve("envelope", name, shares, 1e4 * path[:, *run.predicted[0]], tolerance=0.05)
        for name, path in paths.items()
    ]
