"""How the methods compare, from local and from random starts."""

import functools
import math
import time

import numpy as np

from multispike.mixtures import descend, descend_from_random_start
from multispike.mixtures.instances import instance
from multispike.mixtures.peers import lbfgs_losses
from multispike.paper.claims.estimates import proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction
from multispike.support.arrays import Array

TARGET, LEVELS, BUDGET = 1e-20, 10.0 ** -np.arange(2, 21), 3000
NAMES = {
    "gd": "gradient descent",
    "em": "EM",
    "polyak": "GD + Polyak",
    "accelerated": "accelerated",
}


def calls_to_levels(losses: Array) -> Array:
    """The number of calls to reach each level, or NaN."""
    reached = losses <= LEVELS[:, None]
    return np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.nan)


def study(lab: Lab) -> Findings:
    state, parts = instance(2, 3, 9, seed=lab.seed()), []

    def ours(method: str) -> Array:
        return descend(
            state.teacher, state.student, method=method, max_calls=lab.size(BUDGET)
        ).losses

    solvers = {name: functools.partial(ours, method) for method, name in NAMES.items()}
    solvers["L-BFGS-B, memory 50"] = functools.partial(
        lbfgs_losses, state, memory=50, target=TARGET, max_calls=BUDGET
    )
    for name, solve in solvers.items():
        began = time.perf_counter()
        losses = solve()
        each, calls = (time.perf_counter() - began) / len(losses), calls_to_levels(losses)
        parts += [
            curve("calls", f"steps: {name}", LEVELS, calls, tolerance=5 + np.nan_to_num(calls) / 3),
            curve("seconds", f"steps: {name}", LEVELS, calls * each, tolerance=math.inf),
        ]

    teacher = instance(2, 3, 12, seed=lab.seed()).teacher
    start = functools.partial(descend_from_random_start, teacher, 12, max_calls=1500)
    updated = [start(seed=seed).losses for seed in lab.seeds(60)]
    frozen = [
        start(seed=seed, method="polyak", update_weights=False).losses for seed in lab.seeds(12)
    ]
    check = Check(
        statement="Mixtures: random starts",
        quantity="share of two-stage runs that reach a loss of 10⁻²⁰, (d, m, n) = (2, 3, 12)",
        prediction=Prediction(0.95, 1.0, resolution=0.25),
        estimate=proportion([each.min() <= TARGET for each in updated]),
        fault="weights frozen after stage one",
        control=proportion([each.min() <= TARGET for each in frozen]),
    )
    calls, starts = np.arange(10, 601, 10), []
    for name, paths in (("updated weights", updated), ("frozen weights", frozen)):
        best = np.log10([[max(each[:count].min(), TARGET) for count in calls] for each in paths])
        low, middle, high = np.quantile(best, [0.1, 0.5, 0.9], axis=0)
        starts.append(
            curve("starts", f"band: {name}", calls, middle, tolerance=1).assign(low=low, high=high)
        )
    return Findings(
        [check], {"mixture_convergence": stacked(*parts), "mixture_random_starts": stacked(*starts)}
    )
