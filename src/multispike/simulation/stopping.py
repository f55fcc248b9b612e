"""When a run's outcome is known, or it has had its chance. docs/model.md states the rules."""

import math

import numpy as np

from multispike.kernels.flow import motion_at
from multispike.kernels.rows import widened
from multispike.methods.protocol import Stepper
from multispike.model import timescales
from multispike.simulation.outcomes import ON_SPIKE, Stop, groups, is_trapped, strengths, subspaces
from multispike.simulation.problem import Problem
from multispike.support.arrays import Array

_LOOK_STEPS = 8  # between two looks
_LEAP = 0.25  # a step that is this share of the time so far is looked at too
_SETTLING, _RESTING = 10, 30  # relaxation times
_ITERATION_RATE = 3.0  # what stands for a relaxation rate where time counts iterations
_SLIPPING = 10  # tolerances: a fall by this much shows that a pair has not settled
_STILL = 30  # tolerances
_SMALLEST_RADIUS = 3e-6  # float32 gradients keep a state from resting more exactly
_LOST = 0.5  # the size of an estimator's correlations below which it wanders in the noise
_OVERTIME = 10  # times the horizon, to see the outcome of estimators that are near spikes


class Stopping:
    """Looks at the path every few steps. Only an open-ended run ends for any reason but rest."""

    def __init__(self, problem: Problem, stepper: Stepper) -> None:
        self.problem, self.stepper, self.steps = problem, stepper, 0
        options = problem.options
        self.noisy, self.open_ended = options.noise != "none", problem.schedule.open_ended
        self.random, self.iterates = options.method.random, options.method.counts_iterations
        self.arrival, self.rest = _Arrival(problem), _Rest(problem, stepper)
        self.noise_rates = problem.objective.noise_weights * math.sqrt(problem.model.dimension)
        self._fastest_noise = float(self.noise_rates.max())
        self.end, self._overtime = problem.schedule.end, self.open_ended and stepper.smooth

    def take_steps(self, until: float, most: int = _LOOK_STEPS) -> Stop | None:
        """Step on, at most to the next look. Why the run ends there, if it does."""
        stepper = self.stepper
        steps, covered = stepper.take_steps(
            min(until, self.end), min(most, _LOOK_STEPS - self.steps % _LOOK_STEPS), _LEAP
        )
        self.steps += steps
        self.arrival.waited += covered
        self.rest.waited += covered
        over = stepper.time >= self.end
        # Steps that lengthen quickly are a sign of rest, and would soon outrun the horizon.
        spent = self.open_ended and stepper.nearly_spent()
        if self.steps % _LOOK_STEPS and not (
            over or spent or stepper.length > _LEAP * stepper.time
        ):
            return None
        if not self.open_ended:
            return Stop.END if over else Stop.STATIONARY if self._rests() else None
        correlations = self.problem.objective.correlations(stepper.columns)
        if self.arrival.has_settled(correlations):
            return Stop.ARRIVED
        if self._rests():
            return Stop.STATIONARY
        if is_trapped(self.problem.model, self.problem.options, correlations):
            return Stop.TRAPPED
        if spent:
            return Stop.BUDGET
        if not over and self._fastest_noise * stepper.time <= timescales.LONGEST_NOISE_TIME:
            return None
        lost = self.noise_rates[self._nearness(correlations) < _LOST].max(initial=0)
        if over and self._overtime and not lost:
            self.end, self._overtime = _OVERTIME * self.end, False
            return None
        if self.noisy and not self.iterates and lost * stepper.time > timescales.LONGEST_NOISE_TIME:
            return Stop.HORIZON
        return Stop.HORIZON if over else None

    def _nearness(self, correlations: Array) -> Array:
        """Of each estimator to the spikes. Those that share a subspace share its worst angle."""
        sizes = np.sqrt(np.square(correlations).sum(0))
        for group in subspaces(self.problem.model):
            sizes[group.estimators] = np.linalg.svdvals(correlations[:, group.estimators])[-1]
        return sizes

    def _rests(self) -> bool:
        return not self.random and self.rest.is_reached()


class _Arrival:
    """Whether as many spikes as can be have an estimator, and have held it for a while."""

    def __init__(self, problem: Problem) -> None:
        model, method = problem.model, problem.options.method
        self.order, self.level = model.order, max(problem.options.threshold, ON_SPIKE)
        couplings = problem.objective.couplings
        self.rates = _ITERATION_RATE * (couplings > 0) if method.counts_iterations else couplings
        self.needed = min(np.count_nonzero(couplings.any(axis=axis)) for axis in (0, 1))
        self._levels = np.where(self.rates > 0, self.level, math.inf)
        self.groups = groups(model)
        self.slack = math.inf if method.random else _SLIPPING * problem.options.tolerance
        # At order 2, overlapping spikes are spanned long before their pairs are final.
        sorting = model.order == 2 and model.spike_overlaps is not None and not method.random
        self.possible = self.needed > 0 and not sorting
        self.sorting_rate = math.inf
        if model.order == 2 and not method.counts_iterations:
            self.sorting_rate = timescales.slowest_sorting(model)
        self.waited, self.peaks = 0.0, np.zeros(0)

    def has_settled(self, correlations: Array) -> bool:
        heights, rate = self._heights(correlations) if self.possible else (np.zeros(0), 0.0)
        if not rate or heights.min() < self.level:
            self.peaks = np.zeros(0)
            return False
        if not self.peaks.size or (heights < self.peaks - self.slack).any():
            self.waited, self.peaks = 0.0, heights
        self.peaks = np.maximum(self.peaks, heights)
        return self.waited * rate > _SETTLING

    def _heights(self, correlations: Array) -> tuple[Array, float]:
        """How near each estimator is to its goal, and the slowest rate; 0 if some have none."""
        if self.order == 2:  # a wrong pairing is only a saddle
            heights = np.array([group.cosines(correlations)[-1] for group in self.groups])
            rates = (self.rates[group.spikes][:, group.estimators].min() for group in self.groups)
            return heights, min(self.sorting_rate, *rates)
        sizes = strengths(self.order, correlations)
        held = sizes >= self._levels
        count = np.count_nonzero
        if count(held) < self.needed or min(count(held.any(0)), count(held.any(1))) < self.needed:
            return np.zeros(0), 0.0
        heights = np.where(held, sizes, 0).max(0)
        return np.sort(heights)[-self.needed :], float(self.rates[held].min())


class _Rest:
    """Detects a minimum.

    A slow saddle is told apart by its weak forces: an estimator only counts as still once the
    force on it has had time to carry it many times across the sphere.
    """

    def __init__(self, problem: Problem, stepper: Stepper) -> None:
        self.problem, self.stepper = problem, stepper
        self.radius = max(_STILL * problem.options.tolerance, _SMALLEST_RADIUS)
        self.anchor, self.waited, self.rate, self.rested = stepper.columns.copy(), 0.0, 0.0, 0.0

    def is_reached(self) -> bool:
        columns, waited, self.waited = self.stepper.columns, self.waited, 0.0
        if self.anchor.shape != columns.shape:
            self.anchor = widened(self.anchor, columns.shape[1])[:, : columns.shape[1]]
        if max(np.add.reduce(np.square(columns - self.anchor), 1).tolist()) > self.radius**2:
            self.anchor, self.rate, self.rested = columns.copy(), 0.0, 0.0
            return False
        # A force that has only just grown must not be credited with the wait before.
        earlier, self.rate = self.rate, self._slowest_rate(columns)
        self.rested += waited * min(earlier, self.rate)
        return self.rate == math.inf or self.rested > _RESTING

    def _slowest_rate(self, columns: Array) -> float:
        model, gradient = self.problem.model, self.stepper.noise_gradient(columns)
        if self.problem.options.method.counts_iterations:
            return _ITERATION_RATE
        objective = self.problem.objective
        forces = np.abs((motion_at(columns, gradient, objective.terms).force * columns).sum(1))
        # A force that has underflowed is not absent.
        pulled = ((objective.couplings != 0) & (objective.correlations(columns) != 0)).any(0)
        slowest = float(forces[pulled | (forces > 0)].min(initial=math.inf))
        return min(slowest, timescales.slowest_sorting(model)) if model.order == 2 else slowest
