"""Step the gradient flow, on a state that widens as the noise takes axes into use."""

import numpy as np

from multispike.kernels import bdf
from multispike.kernels.flow import motion_at
from multispike.kernels.rows import whole_lanes, widened
from multispike.methods.protocol import Course, SolverError, Stepper
from multispike.model.objective import Objective
from multispike.support.arrays import Array

MOST_EVALUATIONS = 1_000_000
_DEFAULT_EVALUATIONS = 200_000  # a default run ends undecided here
_MOST_COUPLED = 400  # unknowns in the dense part of the Jacobian
_FIRST_MOVE = 100  # local tolerances
_SPARE_AXES = 8
_TINY = 1e-150
_ROUNDING = 1e-16
_BELOW_START = 0.01  # at order 2, how far below its start a correlation is followed


class FlowStepper(Stepper):
    """Steps that depend on neither the end time nor what is observed, so paths share prefixes."""

    smooth = True

    def __init__(self, course: Course) -> None:
        objective, self.noise = course.objective, course.noise
        (rank, size), self._terms = objective.couplings.shape, objective.terms
        self.time, self.length, self.evaluations = 0.0, 0.0, 0
        self._tolerance = course.tolerance
        coupling_matters = objective.order == 2 or bool(np.tril(objective.spikes, -1).any())
        self._coupled = (coupling_matters and size * (rank + size) <= _MOST_COUPLED) or None
        gradient = self.noise.gradient(widened(course.start))
        start = widened(course.start, self.noise.rows)
        velocity = motion_at(start, gradient, self._terms).velocity
        push = objective.noise_weights[:, None] * gradient
        quickest = 1 / (max(objective.couplings.max(), np.abs(push).max()) or 1.0)
        self._scales = np.maximum(
            _resolutions(objective, start[:, :rank], push[:, :rank], course.model.dimension),
            course.tolerance * quickest * np.abs(velocity[:, :rank]),
        )
        self._work = np.zeros((bdf.LAYERS, *start.shape))
        self._widen()
        sizes = (self._work[bdf.FLOOR, :, : start.shape[1]] + np.abs(start)) * course.tolerance
        speed = (np.abs(velocity) / sizes).max()
        first = _FIRST_MOVE / max(speed, _FIRST_MOVE / quickest)
        self._work[: bdf.LAST + 2, :, : start.shape[1]] = start, first * velocity
        self._control = bdf.first_control(course.tolerance, first)
        bdf.predict(self._work, self._control)

    def step(self, until: float) -> None:
        noise, length = self.noise, 0.0
        while not length:
            gradient = noise.gradient(self._trial)
            if noise.rows > self._width:
                self._widen()
            length = bdf.advance(self._work, self._control, gradient, self._terms, self._coupled)
            self.evaluations += 1
            if self.evaluations > MOST_EVALUATIONS:
                raise SolverError(
                    f"the solver gave up at t = {self.time:.6g}, after {MOST_EVALUATIONS} "
                    "evaluations: shorten the run or raise tolerance"
                )
        self.time, self.length = self.time + length, length

    def interpolate(self, back: float) -> Array:
        return bdf.interpolate(self._work, self._control, back)

    def noise_gradient(self, columns: Array) -> Array:
        return self.noise.observe(columns)

    def nearly_spent(self) -> bool:
        return self.evaluations > _DEFAULT_EVALUATIONS or self.noise.nearly_spent()

    def _widen(self) -> None:
        """New axes have been zero so far, so the step under way goes on unharmed."""
        old, spare = self._work, _SPARE_AXES * bool(self.noise.passes)
        self._width = max(whole_lanes(self.noise.rows + spare), old.shape[2])
        self._work = np.zeros((*old.shape[:2], self._width))
        self._work[..., : old.shape[2]] = old
        floor = self._work[bdf.FLOOR]
        floor[:] = self.noise.magnitudes(self._width)
        floor[:, : self._scales.shape[1]] *= self._scales
        self._work[bdf.WEIGHTS, :, old.shape[2] :] = 1 / (
            self._tolerance * floor[:, old.shape[2] :]
        )
        self.columns, self._trial = self._work[bdf.LAST], self._work[bdf.TRIAL]


def _resolutions(objective: Objective, start: Array, push: Array, dimension: int) -> Array:
    """The size down to which each entry along the spikes is resolved in relative terms.

    A correlation that starts tiny must be resolved from there, or it arrives at the wrong time.
    A trapped one creeps towards zero until the noise's `push` holds it, or without noise until
    rounding does; if solver error took it across zero, it would seem to recover.
    """
    order, sizes = objective.order, np.abs(start)
    typical_push = np.sqrt(np.square(push).mean(1, keepdims=True))
    held = (typical_push / np.maximum(objective.couplings.T, _TINY)) ** (1 / (order - 1))
    floor = np.maximum(held, _ROUNDING ** (1 / max(order - 2, 1)))
    if order == 2:  # nothing is trapped
        floor = np.maximum(floor, _BELOW_START * np.minimum(sizes, dimension**-0.5))
    return np.clip(np.where(start == 0, floor, np.minimum(sizes, floor)), _TINY, 1.0)
