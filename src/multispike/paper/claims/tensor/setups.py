"""Models, starts and planted faults that several studies share."""

import itertools
import math
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import numpy as np

from multispike.model import starts, theory
from multispike.model.spiked import Model
from multispike.paper.claims.lab import Lab
from multispike.simulation.run import Run
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

SNRS = (3.0, 2.0, 1.0)
_SMALLEST_START = 0.02  # γ₂ of Condition 1


def with_drift(model: Model, factor: float | Array) -> Model:
    """The model with the signal's couplings multiplied: 0 for the noise alone, else a fault."""
    couplings = factor * model.couplings
    return type("Altered", (Model,), {"couplings": couplings})(*astuple(model))


def proven_regime(dimension: float, order: int, snrs: tuple[float, ...] = SNRS) -> Model:
    """A model well inside M ≫ N^(p−1), allowing for the weakest spike."""
    return Model(dimension, order, snrs, 100 * dimension ** (order - 1) / min(snrs) ** 2)


def typical_seeds(
    lab: Lab, model: Model, planned: int, accept: Callable[[Array], Any] = lambda _: True
) -> list[int]:
    """Seeds whose start meets the corrected Condition 1, predicts a pair, and is accepted."""

    def is_typical(seed: int) -> bool:
        start = starts.start_correlations(model, seed)
        large = np.abs(start).min() * math.sqrt(model.dimension) >= _SMALLEST_START
        return bool(large and theory.predicted_pairs(model, start) and accept(start))

    candidates = filter(is_typical, itertools.count(lab.seed()))
    return list(itertools.islice(candidates, lab.size(planned)))


def run_past(model: Model, seed: int, pair: int, flow: Model | None = None, **options: Any) -> Run:
    """Run to twice the time at which `model` predicts its first (0) or last (−1) pair.

    `flow` is the model really simulated, if it is a faulty one. It shares the start.
    """
    due = theory.selection_times(model, starts.start_correlations(model, seed))[pair]
    return simulate(flow or model, seed=seed, t_end=2 * due, **options)
