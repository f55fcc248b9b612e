"""At the smallest N where "auto" takes it at order 4, asymptotic noise recovers as lazy noise does.

`benchmarks/bias.py` repeats this at more orders and for longer runs.
"""

import math
from functools import partial

import numpy as np

from multispike.model.spiked import Model
from multispike.paper.claims.asymptotic.limits import NO_DRAWS, run_with_draws
from multispike.paper.claims.estimates import distance_between, mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.options import LOOSE
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

DIMENSION, END = 207, 3.0  # in noise time of the weaker estimator
# At these M the noise decides about half of the runs.
MODELS = Model(DIMENSION, 3, (2, 1), "0.5 N"), Model(DIMENSION, 4, (2, 1), "0.05 N^2")
SEEDS = {"lazy": 960, "asymptotic": 960, NO_DRAWS: 450}


def arrivals(model: Model, seed: int, noise: str) -> Array:
    """The noise times at which the first and the last spike are found; infinite if not by END."""
    unit = math.sqrt(model.samples)
    if noise == "lazy":
        run = simulate(model, seed=seed, noise=noise, t_end=END * unit, keep_path=False, **LOOSE)
    else:
        run = run_with_draws(model, kept=noise != NO_DRAWS, seed=seed, t_end=END * unit)
    return np.sort(run.hitting_times.min(axis=1)) / unit


def trials(lab: Lab) -> dict[str, Trials]:
    return {
        f"{noise} {model.order}": [
            partial(arrivals, model, seed, noise)
            for seed in lab.stream(f"p = {model.order}").seeds(count)
        ]
        for model in MODELS
        for noise, count in SEEDS.items()
    }


def study(lab: Lab) -> Findings:
    tables, checks, parts, times = lab.run(trials(lab)), [], [], END * np.arange(1, 9) / 8
    for model in MODELS:
        lazy, ours, faulty = hits = [tables[f"{each} {model.order}"].to_numpy() for each in SEEDS]
        found = [np.isfinite(each[:, 1]).astype(int) for each in hits]
        where = f"p = {model.order}, N = {DIMENSION}"
        checks += [
            Check(
                statement="Asymptotic noise: shares",
                quantity=f"share of runs that recover, less that of lazy noise, {where}",
                prediction=near(0, resolution=0.18),
                estimate=mean(found[1] - found[0]),
                fault=NO_DRAWS,
                control=mean(found[2] - found[0][: len(faulty)]),
            ),
            Check(
                statement="Asymptotic noise: hitting times",
                quantity=f"Kolmogorov distance of hitting times from lazy noise, {where}",
                prediction=near(0, resolution=0.23),
                estimate=distance_between(ours, lazy),
                fault=NO_DRAWS,
                control=distance_between(faulty, lazy),
            ),
        ]
        for name, each in zip(SEEDS, hits, strict=True):
            shares = [proportion(each[:, 1] <= time) for time in times]
            parts.append(band(f"last: $p$ = {model.order}", name, times, shares))
    return Findings(checks, {"asymptotic_against_lazy": stacked(*parts)})
