"""Eqs. (1.12) and (4.3): early growth, envelopes and hitting times."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from multispike.model import theory
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.tensor.power_laws import paired_exponent, power_law
from multispike.paper.claims.tensor.setups import (
    proven_regime,
    run_past,
    share_check,
    typical_seeds,
    with_drift,
)
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.options import LOOSE
from multispike.simulation.run import Run
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

DIMENSIONS = np.array([1e4, 1e6, 1e8])
RUNS = 400  # now and then an entry leaves its envelope
ENVELOPE = 0.1  # C₀ of (4.4) and (4.5)
# Of the predicted time. The samples crowd towards it, as the path's growth does.
_SHARES = np.append(1 - np.geomspace(1, 1e-3, 60), 2)
WEAK_DRIFT = "drift with p − 1 for the factor p"


def first_arrivals(lab: Lab, model: Model, planned: int, factor: float = 1.0) -> list[Run]:
    fault, seeds = with_drift(model, factor), typical_seeds(lab, model, planned)
    solve = partial(run_past, factor=_SHARES, tolerance=1e-5, noise_tolerance=1e-3)
    return [solve(model, seed, 0, fault) for seed in seeds]


def first_times(runs: list[Run]) -> Array:
    return np.array([min(run.hitting_times.min(), run.times[-1]) for run in runs])


def delay(runs: list[Run]) -> Estimate:
    """The mean log ratio of the first hitting time to (1.12)."""
    predicted = [run.predicted_times.min() for run in runs]
    return mean(np.log(first_times(runs) / predicted))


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


def times_by_dimension(lab: Lab, order: int, drift_order: int, planned: int) -> Array:
    """As [dimension, seed], from the same starts at each N."""
    models = [replace(proven_regime(each, order), order=drift_order) for each in DIMENSIONS]
    seeds = typical_seeds(lab, models[-1], planned)
    return np.array(
        [
            first_times([run_past(each, k, 0, keep_path=False, **LOOSE) for k in seeds])
            for each in models
        ]
    )


def checks_at(lab: Lab, order: int, times: Array) -> list[Check]:
    model = proven_regime(DIMENSIONS[-1], order)
    runs = first_arrivals(lab.stream("fair"), model, RUNS)
    weak = first_arrivals(lab.stream("weak"), model, 10, (order - 1) / order)
    lower = times_by_dimension(lab.stream("lower"), order, order - 1, 10)
    return [
        Check(
            statement="Eq. (1.12)",
            quantity=f"mean log of the first hitting time over its prediction, "
            f"p = {order}, N = 10⁸",
            prediction=near(0, allowance=0.002, resolution=0.001),
            estimate=delay(runs),
            fault=WEAK_DRIFT,
            control=delay(weak),
        ),
        Check(
            statement="Theorem 1.6, Eq. (1.12)",
            quantity=f"exponent in N of the first hitting time, p = {order}",
            prediction=near((order - 2) / 2, allowance=0.01, resolution=0.01),
            estimate=paired_exponent(DIMENSIONS, times),
            fault="drift of order p − 1",
            control=paired_exponent(DIMENSIONS, lower),
        ),
        share_check(
            statement="Eq. (4.3)",
            which=f"inside the envelopes with C₀ = {ENVELOPE}, p = {order}, N = 10⁸",
            event=enveloped,
            runs=runs,
            fault=WEAK_DRIFT,
            faulty=weak,
        ),
    ]


def study(lab: Lab) -> Findings:
    checks, parts = [], _example(lab.stream("example"))
    for order in (3, 4):
        times = times_by_dimension(lab.stream(f"times at {order}"), order, order, 40)
        checks += checks_at(lab.stream(f"order {order}"), order, times)
        parts.append(power_law("time", f"$p$ = {order}", DIMENSIONS, times, order / 2 - 1))
    return Findings(checks, {"hitting_times": stacked(*parts)})


def _example(lab: Lab) -> list[pd.DataFrame]:
    """The winner of the next typical seed between its envelopes."""
    model = proven_regime(1e8, 3)
    seed, shares = typical_seeds(lab, model, 1)[0], np.linspace(0, 0.9, 46)
    predicted = run_past(model, seed, 0).times[-1] / 2
    run = simulate(model, seed=seed, noise="lazy", times=predicted * shares)
    paths = {
        "flow": run.correlations,
        "theory: lower envelope": envelope(run, 1 - ENVELOPE),
        "theory: upper envelope": envelope(run, 1 + ENVELOPE),
    }
    return [
        curve("envelope", name, shares, 1e4 * path[:, *run.predicted[0]], tolerance=0.05)
        for name, path in paths.items()
    ]
