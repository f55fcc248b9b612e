"""Models, starts and planted faults that several studies share."""

import itertools
import math
from collections.abc import Callable, Iterable, Sized
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from multispike.model import starts, theory
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.verdict import Check, Prediction, Printed
from multispike.simulation.driver import solve
from multispike.simulation.outcomes import Outcome
from multispike.simulation.problem import prepare
from multispike.simulation.run import Run
from multispike.support.arrays import Array

SNRS = (3.0, 2.0, 1.0)
_SMALLEST_START = 0.02  # γ₂ of Condition 1
# For "with probability 1 − o(1)": finite sizes may lose 2% of runs, and 320 runs pin down 95%
# even if two are lost.
NEARLY_ALL, NEARLY_ALL_RUNS = Prediction(0.98, 1.0, resolution=0.03), 320
FLAT_DRIFT, NEGATED = "drift that ignores the SNRs", "drift of the wrong sign"

Record = TypeVar("Record")  # a run, or what a trial kept of it


def with_drift(model: Model, factor: float | Array) -> Objective:
    """The objective with the signal multiplied: 0 for the noise alone, else a planted fault."""
    return Objective.of(model).scaled(signal=factor)


def flat(model: Model) -> Objective:
    """The fault that gives every pair the coupling of λᵢλⱼ = 4."""
    return with_drift(model, model.order * 4 / model.couplings)


def run_on(model: Model, objective: Objective | None, **options: Any) -> Run:
    """Run the model's start under an objective, by default its own, on exact noise."""
    options.setdefault("noise", "lazy")
    problem = prepare(model, **options)
    return solve(replace(problem, objective=objective or problem.objective))


def proven_regime(dimension: float, order: int, snrs: tuple[float, ...] = SNRS) -> Model:
    """A model well inside M ≫ N^(p−1), allowing for the weakest spike."""
    return Model(dimension, order, snrs, 100 * dimension ** (order - 1) / min(snrs) ** 2)


def selection_is_defined(model: Model, positive_pairs: Sized) -> bool:
    """Definition 1.3 cannot choose among zeros, but a single last pair is forced."""
    return len(positive_pairs) >= model.rank - 1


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
    model: Model,
    seed: int,
    pair: int,
    fault: Objective | None = None,
    *,
    factor: float | Array = 2,
    positive: bool = False,
    **options: Any,
) -> Run:
    """Run to `factor` times the time at which the first (0) or last (−1) pair is predicted.

    Several factors are the times to sample at, which is much quicker than every step.
    A `positive` start has the seed's correlations without their signs, as Condition 1 asks.
    """
    start = starts.start_correlations(model, seed)
    if positive:
        start = options["start_correlations"] = np.abs(start)
    predicted = theory.selection_times(model, start)[pair]
    options["times" if np.ndim(factor) else "t_end"] = factor * predicted
    return run_on(model, fault, seed=seed, **options)


def complete(run: Run) -> bool:
    return run.outcome is Outcome.RECOVERED


def undecided(run: Run) -> bool:
    return run.outcome is Outcome.UNDECIDED


def share(runs: Iterable[Record], event: Callable[[Record], object]) -> Estimate:
    return proportion([bool(event(run)) for run in runs])


def share_check(
    *,
    statement: str,
    which: str,
    event: Callable[[Record], object],
    runs: Iterable[Record],
    fault: str = "",
    faulty: Iterable[Record] = (),
    printed: Printed | None = None,
) -> Check:
    """That nearly all runs show an event, and that those with a planted fault, if any, do not."""
    return Check(
        statement=statement,
        quantity=f"share of runs {which}",
        prediction=NEARLY_ALL,
        estimate=share(runs, event),
        fault=fault,
        control=share(faulty, event) if fault else None,
        printed=printed,
    )
