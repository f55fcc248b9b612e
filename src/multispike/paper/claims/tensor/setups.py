"""Models, starts and planted faults that several studies share."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from multispike.model import starts, theory
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.lab import Lab
from multispike.simulation.driver import solve
from multispike.simulation.problem import prepare
from multispike.simulation.run import Run
from multispike.support.arrays import Array

SNRS = (3.0, 2.0, 1.0)
_SMALLEST_START = 0.02  # γ₂ of Condition 1


def with_drift(model: Model, factor: float | Array) -> Objective:
    """The objective with the signal multiplied: 0 for the noise alone, else a planted fault."""
    return Objective.of(model).scaled(signal=factor)


def run_on(model: Model, objective: Objective | None, **options: Any) -> Run:
    """Run the model's start under an objective, by default its own, on exact noise."""
    options.setdefault("noise", "lazy")
    problem = prepare(model, **options)
    return solve(replace(problem, objective=objective or problem.objective))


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


def run_past(
    model: Model, seed: int, pair: int, fault: Objective | None = None, **options: Any
) -> Run:
    """Run to twice the time at which the model predicts its first (0) or last (−1) pair."""
    due = theory.selection_times(model, starts.start_correlations(model, seed))[pair]
    return run_on(model, fault, seed=seed, t_end=2 * due, **options)
