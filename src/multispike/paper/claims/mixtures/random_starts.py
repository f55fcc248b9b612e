"""Our two-stage run from random starts. The proofs are local, and say nothing about these."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from multispike.mixtures import descend_from_random_start
from multispike.mixtures.instances import instance
from multispike.paper.claims.estimates import proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, Prediction
from multispike.support.arrays import Array

TARGET, CALLS = 1e-20, np.arange(10, 601, 10)


def trials(lab: Lab) -> dict[str, Trials]:
    teacher = instance(2, 3, 12, seed=lab.stream("instance").seed()).teacher

    def row(seed: int, **options: Any) -> Array:
        """The best loss after each number of `CALLS`, and then that of the whole run."""
        losses = descend_from_random_start(teacher, 12, seed=seed, **options).losses
        return np.array([losses[:count].min() for count in (*CALLS, None)])

    frozen = partial(row, method="polyak", update_weights=False, max_calls=CALLS[-1])
    return {
        "updated": [partial(row, k, max_calls=1500) for k in lab.stream("updated").seeds(130)],
        "frozen": [partial(frozen, k) for k in lab.stream("frozen").seeds(12)],
    }


def best_losses(name: str, losses: Array) -> pd.DataFrame:
    best = np.log10(np.maximum(losses[:, :-1], TARGET))
    low, middle, high = np.quantile(best, [0.1, 0.5, 0.9], axis=0)
    return curve("starts", f"band: {name}", CALLS, middle, tolerance=1).assign(low=low, high=high)


def study(lab: Lab) -> Findings:
    tables = lab.run(trials(lab))
    updated, frozen = tables["updated"].to_numpy(), tables["frozen"].to_numpy()
    check = Check(
        statement="Mixtures: our accelerated variant",
        quantity="share of random starts that reach a loss of 10⁻²⁰, (d, m, n) = (2, 3, 12)",
        prediction=Prediction(0.95, 1.0, resolution=0.1),
        estimate=proportion(updated[:, -1] <= TARGET),
        ours=True,
    )
    figure = stacked(
        best_losses("accelerated, updated weights", updated),
        best_losses("GD + Polyak, frozen weights", frozen),
    )
    return Findings([check], {"mixture_random_starts": figure})
