"""The update of the built-in descents, many steps to a kernel call wherever the noise allows."""

import math
from typing import Any

import numpy as np

from multispike.kernels import steps
from multispike.kernels.rows import whole_lanes, widened
from multispike.kernels.steps import Rule
from multispike.methods.discrete import DiscreteMethod
from multispike.methods.iterate import NO_NEAREST_POINT
from multispike.methods.protocol import Course, SolverError, Trail
from multispike.methods.stepping import DiscreteStepper
from multispike.noise.memoryless import FreshNoise
from multispike.noise.protocol import NoNoise
from multispike.noise.stored import StoredNoise

_LONGEST_TRAIL = 1024


class DescentStepper(DiscreteStepper):
    """Each route takes the same steps as the method's `update`, to which the rest falls back."""

    def __init__(self, method: DiscreteMethod, course: Course, temperature: float) -> None:
        super().__init__(method, course)
        self._temperature, self._threshold = temperature, course.threshold
        self._trail: Trail | None = None
        self.traced = True
        self.coarse = isinstance(self.noise, NoNoise)
        if not self.placed:
            rank, size = course.objective.couplings.shape
            self.columns = widened(self.columns, rank + 2 * size)

    def take_steps(self, until: float, most: int, leap: float) -> tuple[int, float]:
        self._trail = None
        return super().take_steps(until, most, leap)

    def updates(self, length: float, most: int) -> int:
        noise, size = self.noise, len(self.columns)
        kick = math.sqrt(2 * self._temperature * length / noise.dimension)
        rule = Rule(length, kick, isinstance(noise, FreshNoise), noise.dimension)
        fields = self.terms[:], rule[:]
        if self.coarse:
            taken = steps.chain(self.columns, *fields, most, self._threshold, self.rng)
        elif not kick and (memory := noise.recollection(size)):
            taken, known = self._traced(steps.descend_by_recall, fields, most, memory[:])
            if taken and not known:
                self.gradient = noise.gradient(self.columns)
        elif isinstance(noise, StoredNoise) and (tensor := noise.small_tensor()):
            (taken,) = self._traced(steps.descend_on_tensor, fields, most, tensor[:], self.rng)
            noise.passes += taken
        else:
            return super().updates(length, most)
        if not taken:
            raise SolverError(NO_NEAREST_POINT)
        return int(taken)

    def trail(self) -> Trail | None:
        return self._trail

    def _traced(self, kernel: Any, fields: tuple[Any, ...], most: int, *source: Any) -> list[Any]:
        """Run a kernel that measures its steps, and return all else that it says."""
        width = whole_lanes(self.noise.rows)
        if not self.columns.shape[1] == self.gradient.shape[1] == width:
            self.columns, self.gradient = (widened(a, width) for a in (self.columns, self.gradient))
        rank, size = self.terms.couplings.shape
        measures = np.empty((min(most, _LONGEST_TRAIL), rank + 1, size))
        state = self.columns, self.gradient, *fields
        taken, error, *others = kernel(*state, measures, self._threshold, *source)
        self._trail = Trail(self._done + 1, self._step, measures[: taken - 1], error)
        return [taken, *others]
