"""Theorem 1.2 at p = 3: how long the estimators that start trapped stay lost.

The signal pushes a negative correlation to the equator, where only the noise can carry it across.
Time is noise time, τ = λᵣt/√M, and the starts are unconditioned.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import stacked
from multispike.paper.claims.tensor.comparisons import SOLVER_ERROR, STATEMENT, gaps, largest, shown
from multispike.paper.claims.tensor.setups import NEARLY_ALL, SNRS, run_on
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, Prediction
from multispike.simulation.critical.limit import critical_limit
from multispike.simulation.options import LOOSE
from multispike.simulation.outcomes import Recovery
from multispike.support.arrays import Array

NOISE_TIMES, SMOOTH_TIMES = np.logspace(-10, 3, 14), np.logspace(-10, 3, 79)
MODELS = {
    "$N = 10^6$, $M = 100N^2$": Model(1e6, 3, SNRS, "100 N^2"),
    "$N = 10^8$, $M = N^3$": Model(1e8, 3, SNRS, "N^3"),
}


def _unit(model: Model) -> float:
    return math.sqrt(model.samples) / min(SNRS)


def lost(lab: Lab, model: Model, planned: int, noise: float = 1) -> Trials:
    """Whether some spike is still missing, as [seed, time], with the noise multiplied."""
    objective, kind = Objective.of(model).scaled(noise=noise), "asymptotic" if noise else "none"

    def row(seed: int) -> Array:
        times = NOISE_TIMES * _unit(model)
        run = run_on(model, objective, seed=seed, times=times, noise=kind, **LOOSE)
        counts = [Recovery.of(model, m, run.threshold).count for m in run.correlations]
        return np.array(counts) < model.rank

    return (partial(row, seed) for seed in lab.seeds(planned))


def waits_in_the_limit(lab: Lab, model: Model) -> Array:
    """Each draw's noise time until it has every spike, as a column."""
    end = NOISE_TIMES[-1] * _unit(model)
    table = critical_limit(model, lab.size(4000), t_end=end, seed=lab.seed())
    last = table.filter(like="hitting_time").max(axis=1) / _unit(model)
    return np.where(table.all_found, last, math.inf)[:, None]


def trials(lab: Lab) -> dict[str, Trials]:
    named = {name: lost(lab.stream(name), model, 250) for name, model in MODELS.items()}
    return named | {"no noise": lost(lab.stream("no noise"), next(iter(MODELS.values())), 60, 0)}


def gap(missing: dict[str, Array], waits: dict[str, Array]) -> Estimate:
    """The largest from the limit, at any of the times, on average over the models."""
    runs, limit = (
        pd.concat(
            [pd.DataFrame(each).assign(point=name) for name, each in tables.items()],
            ignore_index=True,
        )
        for tables in (missing, {name: each > NOISE_TIMES for name, each in waits.items()})
    )
    return largest(gaps(runs, limit, lambda table: table.drop(columns="point")), len(runs))


def study(lab: Lab) -> Findings:
    missing = {name: table.to_numpy() for name, table in lab.run(trials(lab)).items()}
    noiseless = missing.pop("no noise")
    waits = {name: waits_in_the_limit(lab.stream(f"limit {name}"), MODELS[name]) for name in MODELS}
    checks = [
        Check(
            statement="Theorem 1.2",
            quantity="share of runs that recover a permutation by t = 1000·√M/λᵣ, p = 3, "
            "at N = 10⁶ with M = 100N² and at N = 10⁸ with M = N³",
            prediction=replace(NEARLY_ALL, resolution=0.06),
            estimate=proportion([~each[:, -1] for each in missing.values()]),
            fault="noise left out",
            control=proportion(~noiseless[:, -1]),
        ),
        Check(
            statement=STATEMENT,
            quantity="largest gap from the limit in the share of runs at p = 3 that are still "
            "short of a spike, over noise times from 10⁻¹⁰ to 1000",
            prediction=Prediction(0, SOLVER_ERROR, resolution=0.15),
            estimate=gap(missing, waits),
            fault="noise left out",
            control=gap({next(iter(MODELS)): noiseless}, waits),
        ),
    ]
    parts = []
    for panel, earliest in (("early", 0), ("late", 0.09)):
        for name in MODELS:
            for series, times, table in (
                (name, NOISE_TIMES, missing[name]),
                (f"theory: the limit for {name}", SMOOTH_TIMES, waits[name] > SMOOTH_TIMES),
            ):
                late = times > earliest
                parts.append(shown(panel, series, times[late], table.T[late]))
    return Findings(checks, {"trapping": stacked(*parts)})
