"""What is kept of a path: samples, and the times at which correlations passed the threshold."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from multispike.kernels.geometry import note_sides
from multispike.kernels.recording import measure
from multispike.kernels.rows import widened
from multispike.methods.protocol import Stepper, Trail
from multispike.simulation.outcomes import strengths, subspaces
from multispike.simulation.problem import Problem
from multispike.support.arrays import Array

MOST_SAMPLES = 10_000  # beyond this, every other one is dropped


class Hits:
    """When each correlation, and each subspace, reached the threshold to stay there so far."""

    def __init__(self, problem: Problem, stepper: Stepper) -> None:
        self.stepper, self.objective = stepper, problem.objective
        self.threshold, self.groups = problem.options.threshold, subspaces(problem.model)
        self.above = self._strengths(stepper.columns) >= self.threshold
        self.times = np.where(self.above, 0.0, math.inf)
        self.subspace_times = np.full(problem.model.estimators, math.inf)
        self.longest_stays = np.zeros(problem.model.estimators)  # of those that have ended
        self.note(0.0)

    def note(self, until: float) -> None:
        """Look at the last step, up to this time."""
        back = self.stepper.share_since(until)
        columns = self.stepper.interpolate(back) if back else self.stepper.columns
        if note_sides(self.above, columns, self.objective.terms, self.threshold):
            self._end_stays(np.where(self.above, math.inf, self.times).min(0))
            self.times[~self.above] = math.inf
            for i, j in np.argwhere(self.above & np.isinf(self.times)):
                self.times[i, j] = self._crossing(partial(self._strength, (i, j)), back)
        for group in self.groups:
            level = partial(self._cosine, group.cosines)
            if level(columns) < self.threshold:
                self._end_stays(self.subspace_times[group.estimators], group.estimators)
                self.subspace_times[group.estimators] = math.inf
            elif self.subspace_times[group.estimators[0]] == math.inf:
                self.subspace_times[group.estimators] = self._crossing(level, back)

    def _end_stays(self, since: Array, estimators: Array | slice = slice(None)) -> None:
        stays = self.longest_stays
        stays[estimators] = np.maximum(stays[estimators], self.stepper.time - since)

    def _strengths(self, columns: Array) -> Array:
        return strengths(self.objective.order, self.objective.correlations(columns))

    def _strength(self, pair: tuple[int, int], columns: Array) -> float:
        return float(self._strengths(columns)[pair])

    def _cosine(self, cosines: Callable[[Array], Array], columns: Array) -> float:
        return float(cosines(self.objective.correlations(columns))[-1])

    def _crossing(self, level: Callable[[Array], float], back: float) -> float:
        stepper = self.stepper
        if not stepper.smooth or not stepper.length:
            return stepper.time
        # SciPy keeps its function in a reference cycle, so a closure would keep the tensor alive.
        about = (level, stepper, self.threshold)
        share = (
            1.0 if _excess(1.0, *about) >= 0 else scipy.optimize.brentq(_excess, back, 1.0, about)
        )
        return max(stepper.time - share * stepper.length, 0.0)


def _excess(
    back: float, level: Callable[[Array], float], stepper: Stepper, threshold: float
) -> float:
    return level(stepper.interpolate(back)) - threshold


class Path(NamedTuple):
    times: Array
    correlations: Array  # of the estimators scaled to unit length
    risk: Array
    constraint_error: float  # the largest entry of |UᵀU − I|
    states: Array | None


class Samples:
    def __init__(self, problem: Problem, stepper: Stepper) -> None:
        self.stepper, self.objective = stepper, problem.objective
        self.times: list[float] = []
        self._measures: list[Array] = []
        self._states: list[Array] = []
        self._keeps_states = problem.schedule.states
        if self._keeps_states and not stepper.placed:
            raise ValueError(
                "keep_states needs one tensor to hold the axes in place, but this method redraws "
                'them at every step: use noise="stored" or "lazy", if the method takes it'
            )
        self.next_step, self._spacing, self._error = 1, 1, 0.0

    def add(self, time: float, columns: Array) -> None:
        rank, size = self.objective.couplings.shape
        values, gradient = np.empty((rank + 1, size)), self.stepper.noise_gradient(columns)
        self._error = max(self._error, measure(values, columns, gradient, self.objective.terms))
        self.times.append(time)
        self._measures.append(values)
        if self._keeps_states:
            self._states.append(columns / np.linalg.norm(columns, axis=1, keepdims=True))

    def offer(self, steps: int) -> None:
        """Sample the state after so many steps, unless a long run is being thinned."""
        if steps >= self.next_step:
            self.add(self.stepper.time, self.stepper.columns)
            self._thin(steps)

    def follow(self, trail: Trail | None) -> None:
        """The same for each step of a trail."""
        while trail and self.next_step < trail.first + len(trail.measures):
            step, self._error = self.next_step, max(self._error, trail.constraint_error)
            self.times.append(step * trail.length)
            self._measures.append(trail.measures[step - trail.first].copy())
            self._thin(step)

    def _thin(self, steps: int) -> None:
        if len(self.times) == MOST_SAMPLES - 1:
            self.times, self._measures = self.times[::2], self._measures[::2]
            self._states, self._spacing = self._states[::2], 2 * self._spacing
        self.next_step = steps + self._spacing

    def path(self) -> Path:
        values = np.array(self._measures)
        correlations = np.ascontiguousarray(values[:, :-1])
        risk = self.objective.risk(correlations, values[:, -1])
        width = max((each.shape[1] for each in self._states), default=0)
        states = np.array([widened(each, width) for each in self._states]) if width else None
        return Path(np.array(self.times), correlations, risk, self._error, states)
