"""Our two-stage run from random starts. The proofs are local, and say nothing about these."""

import functools

import numpy as np
import pandas as pd

from multispike.mixtures import descend_from_random_start
from multispike.mixtures.instances import instance
from multispike.paper.claims.estimates import (
    proportion,
)
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction
from multispike.support.arrays import Array

TARGET, CALLS = 1e-20, np.arange(10, 601, 10)


def best_losses(name: str, paths: list[Array]) -> pd.DataFrame:
    best = np.log10([[max(each[:count].min(), TARGET) for count in CALLS] for each in paths])
    low, middle, high = np.quantile(best, [0.1, 0.5, 0.9], axis=0)
    return curve("starts", f"band: {name}", CALLS, middle, tolerance=1).assign(low=low, high=high)


def study(lab: Lab) -> Findings:
    teacher = instance(2, 3, 12, seed=lab.stream("instance").seed()).teacher
    start = functools.partial(descend_from_random_start, teacher, 12)
    updated = [start(seed=seed, max_calls=1500).losses for seed in lab.stream("updated").seeds(130)]
    frozen = [
        start(seed=seed, method="polyak", update_weights=False, max_calls=CALLS[-1]).losses
        for seed in lab.stream("frozen").seeds(12)
    ]
    check = Check(
        statement="Mixtures: our accelerated variant",
        quantity="share of random starts that reach a loss of 10⁻²⁰, (d, m, n) = (2, 3, 12)",
        prediction=Prediction(0.95, 1.0, resolution=0.1),
        estimate=proportion([each.min() <= TARGET for each in updated]),
        ours=True,
    )
    figure = stacked(
        best_losses("accelerated, updated weights", updated),
        best_losses("GD + Polyak, frozen weights", frozen),
    )
    return Findings([check], {"mixture_random_starts": figure})
