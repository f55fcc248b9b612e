"""The update of the built-in descents, many steps to a kernel call wherever the noise allows."""

import math

from multispike.kernels import steps
from multispike.kernels.rows import whole_lanes, widened
from multispike.kernels.steps import Rule
from multispike.methods.discrete import DiscreteMethod
from multispike.methods.iterate import NO_NEAREST_POINT
from multispike.methods.protocol import Course, SolverError
from multispike.methods.stepping import DiscreteStepper
from multispike.noise.memoryless import FreshNoise
from multispike.noise.protocol import NoNoise
from multispike.noise.stored import StoredNoise


class DescentStepper(DiscreteStepper):
    """Each route takes the same steps as the method's `update`, to which the rest falls back."""

    def __init__(self, method: DiscreteMethod, course: Course, temperature: float) -> None:
        super().__init__(method, course)
        self._temperature, self._threshold = temperature, course.threshold
        self.coarse = isinstance(self.noise, NoNoise)
        if not self.placed:
            rank, size = course.objective.couplings.shape
            self.columns = widened(self.columns, rank + 2 * size)

    def updates(self, length: float, most: int) -> int:
        noise, size = self.noise, len(self.columns)
        kick = math.sqrt(2 * self._temperature * length / noise.dimension)
        rule = Rule(length, kick, isinstance(noise, FreshNoise), noise.dimension)
        common = self.terms[:], rule[:], most, self._threshold
        if self.coarse:
            taken = steps.chain(self.columns, *common, self.rng)
        elif not kick and (memory := noise.recollection(size)):
            self._make_room()
            taken, known = steps.descend_by_recall(self.columns, self.gradient, *common, memory[:])
            if taken and not known:
                self.gradient = noise.gradient(self.columns)
        elif isinstance(noise, StoredNoise) and (tensor := noise.small_tensor()):
            self._make_room()
            arrays = tensor[:], self.rng
            taken = steps.descend_on_tensor(self.columns, self.gradient, *common, *arrays)
            noise.passes += taken
        else:
            return super().updates(length, most)
        if not taken:
            raise SolverError(NO_NEAREST_POINT)
        return int(taken)

    def _make_room(self) -> None:
        width = whole_lanes(self.noise.rows)
        if not self.columns.shape[1] == self.gradient.shape[1] == width:
            self.columns, self.gradient = (widened(a, width) for a in (self.columns, self.gradient))
