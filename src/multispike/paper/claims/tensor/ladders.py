"""Runs over a grid of N and M = c·N^(p−2), from unconditioned starts, with a fault if wanted."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from multispike.model.spiked import Model
from multispike.paper.claims.trials import Trials
from multispike.simulation.options import LOOSE
from multispike.simulation.outcomes import Outcome
from multispike.simulation.rows import Row, row_of
from multispike.simulation.single import simulate

EXCESS = 0.25
FAULT = f"noise too strong by N^{EXCESS:g}"


def ladder(
    models: list[Model], seeds: Sequence[int], *, excess: float = 0, noise_time: float | None = None
) -> Trials:
    """A row per model and seed. The noise grows by N^excess from the smallest N on.

    Runs end when the weakest estimator has had `noise_time`, or else at the default horizon.
    """
    smallest = min(model.dimension for model in models)

    def row(model: Model, seed: int) -> Row:
        # M only scales the noise. Through it the fault also reaches the horizon, a noise time.
        true = replace(model, samples=model.samples * (smallest / model.dimension) ** (2 * excess))
        end = noise_time and noise_time * math.sqrt(true.samples) / min(model.snrs)
        options: dict[str, Any] = {"noise": "asymptotic", "t_end": end, "keep_path": False, **LOOSE}
        point = {"dimension": model.dimension, "samples": model.samples}
        return point | row_of(simulate(true, seed=seed, **options))

    return (partial(row, model, seed) for model in models for seed in seeds)


def with_undecided(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.assign(undecided=runs.outcome.isin([Outcome.UNDECIDED, Outcome.FAILED]))


def power_of_ten(dimension: float) -> str:
    return f"$N = 10^{{{np.log10(dimension):.2g}}}$"
