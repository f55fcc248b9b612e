"""How our implementations of the methods compare, from a local start."""

import functools
import math
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from multispike.mixtures import descend
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.descent import DIGITS
from multispike.mixtures.peers import lbfgs_losses
from multispike.paper.claims.estimates import (
    Estimate,
    computed,
)
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import (
    default_landscape,
)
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
_EPOCHS = 28  # every instance takes more to reach 1e-20


def cost_curves(name: str, solve: Callable[[], Array]) -> pd.DataFrame:
    """The calls and seconds to reach each level, or NaN."""
    began = time.perf_counter()
    losses = solve()
    each, reached = (time.perf_counter() - began) / len(losses), losses <= LEVELS[:, None]
    calls = np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.nan)
    return stacked(
        curve("calls", f"steps: {name}", LEVELS, calls, tolerance=5 + np.nan_to_num(calls) / 3),
        curve("seconds", f"steps: {name}", LEVELS, calls * each, tolerance=math.inf),
    )


def rate_check(state: Clusters) -> Check:
    path = descend(state.teacher, state.student)
    crawl = descend(state.teacher, state.student, method="gd", max_calls=len(path.losses))
    ends = np.flatnonzero(path.long_steps)[: _EPOCHS + 1]

    def rate(distances: Array) -> Estimate:
        return computed((distances[ends[-1]] / distances[ends[-11]]) ** 0.1, rounding=0.02, size=10)

    return Check(
        statement="Mixtures: our test for the tube",
        quantity="mean factor on ‖μ − μ*‖ over ten late epochs that do not know the ravine",
        prediction=Prediction(high=0.9),
        estimate=rate(path.distances),
        fault="no Polyak steps, for as many calls",
        control=rate(crawl.distances),
        ours=True,
    )


def study(lab: Lab) -> Findings:
    state = default_landscape(lab, DIGITS).original

    def losses(method: str) -> Array:
        return descend(
            state.teacher, state.student, method=method, max_calls=lab.size(BUDGET)
        ).losses

    solvers = {name: functools.partial(losses, method) for method, name in NAMES.items()}
    solvers["L-BFGS-B, memory 50"] = functools.partial(
        lbfgs_losses, state, memory=50, target=TARGET, max_calls=BUDGET
    )
    figure = stacked(*(cost_curves(*each) for each in solvers.items()))
    return Findings([rate_check(state)], {"mixture_convergence": figure})
