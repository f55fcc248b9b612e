"""End a run whose noise can no longer speak for a lost estimator. docs/noise.md gives the limit."""

import math

import numpy as np

from multispike.methods.protocol import SolverError
from multispike.simulation.outcomes import Recovery, Stop
from multispike.simulation.problem import Problem
from multispike.support.arrays import Array

REMEDY = 'raise the dimension, or use noise="lazy" or "stored", which are exact'
LOST = 0.5  # the size of an estimator's correlations below which it wanders in the noise
_ROUNDING = 1 + 1e-9  # a limit that is the default horizon must not come before it


class Trust:
    def __init__(self, problem: Problem) -> None:
        self.problem, options = problem, problem.options
        times = options.kind.trusted_times(problem.model)
        unlimited = times is None or options.method.counts_iterations
        self._times = np.array([math.inf]) if unlimited else _ROUNDING * np.asarray(times)
        self._earliest = float(self._times.min())

    def has_run_out(self, time: float, columns: Array) -> bool:
        """Whether a spike is missing, and an estimator is lost beyond its time."""
        if time <= self._earliest:
            return False
        problem = self.problem
        correlations = problem.objective.correlations(columns)
        lost = np.square(correlations).sum(0) < LOST**2
        if not (time > self._times[lost]).any():
            return False
        recovery = Recovery.of(problem.model, correlations, problem.options.threshold)
        return recovery.count < problem.model.rank

    def stop(self, time: float, columns: Array) -> Stop | None:
        """A default run ends undecided then. One that names its end cannot, so this raises."""
        if not self.has_run_out(time, columns):
            return None
        if self.problem.schedule.open_ended:
            return Stop.BUDGET
        dimension, noise = self.problem.model.dimension, self.problem.options.noise
        raise SolverError(
            f"an estimator is still lost at t = {time:.3g}, and at N = {dimension} {noise} noise "
            f"cannot follow it so long: end before t = {self._earliest:.3g}, or {REMEDY}"
        )
