"""Step gradient descent, Langevin dynamics, online SGD and power iteration."""

import math

import numpy as np

from multispike.kernels import steps
from multispike.kernels.rows import widened
from multispike.kernels.steps import Rule
from multispike.methods.protocol import Course, SolverError, Stepper
from multispike.noise.protocol import FreshNoise, NoNoise
from multispike.support.arrays import Array

_ON_GRID = 1e-9  # of a step: 0.3 is three steps of 0.1, though 3 × 0.1 > 0.3
_LONGEST_STRIDE = 10**6


def steps_until(time: float, length: float) -> float:
    """How many whole steps fit."""
    count = time / length * (1 + 4e-16) + _ON_GRID
    return math.floor(count) if count < math.inf else count


class DiscreteStepper(Stepper):
    """U ← polar(U + η·P(F) + √(2Tη/N)·P(ξ)) on the grid t = nη; without a `length`, polar(F).

    With a temperature, a time off the grid splits its step in two. Otherwise it gets the iterate
    before it.
    """

    def __init__(self, course: Course, length: float | None, temperature: float | None) -> None:
        self.noise, self.rng, self._threshold = course.noise, course.rng, course.threshold
        self._terms, self._length, self._temperature = course.objective.terms, length, temperature
        self.time, self.length, self.evaluations, self._done = 0.0, 0.0, 0, 0
        self._reached = 0.0  # the time of the columns, which `time` passes between two iterates
        self._chained, self._fresh = (
            isinstance(self.noise, each) for each in (NoNoise, FreshNoise)
        )
        self.coarse = self._chained
        self.placed = not (self._chained and (self._fresh or temperature))
        rank, size = course.objective.couplings.shape
        self.columns = widened(course.start, 0 if self.placed else rank + 2 * size)
        self._gradient = self.noise.gradient(self.columns)

    def step(self, until: float) -> None:
        self.take_steps(until, 1, 0.0)

    def take_steps(self, until: float, most: int, leap: float) -> tuple[int, float]:
        length, before, done = self._length or 1.0, self.time, self._done
        whole = int(min(steps_until(until, length) - self._done, _LONGEST_STRIDE))
        if whole and self._reached == self._done * length:
            self._done += self._take(length, min(whole, most))
            self._reached = self.time = self._done * length
        elif whole:
            self._done += self._take((self._done + 1) * length - self._reached, 1)
            self._reached = self.time = self._done * length
        elif self._temperature is None:
            self.time = until
        else:
            self._take(until - self._reached, 1)
            self._reached = self.time = until
        if until - self.time < _ON_GRID * length:
            self.time = until
        self.length = self.time - before
        return self._done - done, self.length

    def noise_gradient(self, columns: Array) -> Array:
        return self._gradient

    def nearly_spent(self) -> bool:
        return self.noise.nearly_spent()

    def _take(self, length: float, most: int) -> int:
        """Take up to `most` steps of this length, and return how many."""
        noise, terms = self.noise, self._terms
        kick = math.sqrt(2 * (self._temperature or 0) * length / noise.dimension)
        rule = Rule(length if self._length else math.inf, kick, self._fresh, noise.dimension)
        if self._chained:
            taken = steps.chain(self.columns, terms, rule, most, self._threshold, self.rng)
        else:
            draws = [noise.normal_vector(self.rng) for _ in self.columns] if kick else []
            if noise.rows > self.columns.shape[1]:
                self.columns = widened(self.columns, noise.rows)
            kicks = np.zeros(self.columns.shape)
            for row, draw in zip(kicks, draws, strict=False):
                row[: len(draw)] = draw
            taken = steps.step(self.columns, self._gradient, kicks, terms, rule)
        if not taken:
            raise SolverError(
                f"at t = {self.time:.6g} the forces on the estimators are linearly dependent, so "
                "no orthonormal point is nearest: use fewer estimators, or add noise"
            )
        if not self._chained:
            self._gradient = noise.gradient(self.columns)
        self.evaluations += taken
        return int(taken)
