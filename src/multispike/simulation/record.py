"""What happened in one run."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from multispike.methods.protocol import Method
from multispike.methods.settings import settings_of
from multispike.model import theory
from multispike.model.spiked import Model
from multispike.model.theory import Pair
from multispike.simulation.options import Options
from multispike.simulation.outcomes import Outcome, Recovery, Stop, outcome_of
from multispike.support.arrays import Array
from multispike.support.declarations import in_words


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """The data of a `Run`, and what follows from them."""

    model: Model
    seed: int
    options: Options  # with the noise that was used, and the method's defaults filled in
    device: str  # "cpu", or the name of the GPU
    start_correlations: Array  # (r, k)
    times: Array  # (T,)
    correlations: Array  # (T, r, k)
    risk: Array  # (T,): R/N
    hitting_times: Array  # (r, k): when m reached the threshold to stay; inf if it ends below
    subspace_times: Array  # (k,): the same for the subspace that an estimator shares at order 2
    estimate: Array | None  # (N, k): the final X, if the run has a place in N dimensions
    stop: Stop
    trapped: bool  # whether it ends with estimators that nothing can ever free
    remedy: str  # what lets a run go on that stopped for its budget
    constraint_error: float  # the largest entry of |XᵀX/N − I| at the sampled times
    evaluations: int  # of the force
    passes: int  # over a packed tensor
    rows: int  # the dimension of the subspace that holds the path
    states: Array | None = None  # (T, k, rows), if they were asked for
    provenance: dict[str, Any] = field(default_factory=dict)  # of a loaded run

    @property
    def method(self) -> Method:
        return self.options.method

    @property
    def noise(self) -> str:
        return self.options.noise

    @property
    def threshold(self) -> float:
        return self.options.threshold

    @property
    def tolerance(self) -> float:
        return self.options.tolerance

    @property
    def noise_tolerance(self) -> float:
        return self.options.noise_tolerance

    @property
    def predicted(self) -> list[Pair]:
        """The greedy selection of (1.9), as (spike, estimator) pairs."""
        return theory.predicted_pairs(self.model, self.start_correlations)

    @property
    def predicted_times(self) -> Array:
        """(r, k): when each correlation would reach the threshold on its own under (1.12).

        That is a time of the flow, so it is NaN for a method that counts iterations.
        """
        times = theory.predicted_times(self.model, self.start_correlations, self.threshold)
        return np.full(times.shape, math.nan) if self.method.counts_iterations else times

    @cached_property
    def recovery(self) -> Recovery:
        return Recovery.of(self.model, self.correlations[-1], self.threshold)

    @property
    def recovered(self) -> list[Pair]:
        """A matching of the pairs at or above the threshold at the end, in order of arrival."""
        return sorted(self.recovery.pairs, key=lambda pair: (self.hitting_times[pair], pair))

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self.model, self.recovery, self.stop, self.trapped)

    @property
    def description(self) -> str:
        """The method and its settings, in words."""
        settings = (
            f"{name} {value:.3g}"
            for name, value in settings_of(self.method).items()
            if isinstance(value, int | float)
        )
        return ", ".join([in_words(self.method.name), *settings])
