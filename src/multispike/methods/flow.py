"""Step the gradient flow, on a state that widens as the noise takes axes into use."""

import numpy as np

from multispike.kernels import bdf, flow_steps
from multispike.kernels.flow import Motion, motion_at
from multispike.kernels.geometry import note_sides
from multispike.kernels.rows import aligned_zeros, whole_lanes, widened
from multispike.methods.protocol import Course, SolverError, Stepper
from multispike.model.objective import Objective
from multispike.noise.archive import nothing_to_recall
from multispike.support.arrays import Array

MOST_EVALUATIONS = 1_000_000
_DEFAULT_EVALUATIONS = 200_000  # a default run ends undecided here
_MOST_COUPLED = 400  # unknowns in the dense part of the Jacobian
_FIRST_MOVE = 100  # local tolerances
_SPARE_AXES = 16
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
        self._tolerance, self._threshold = course.tolerance, course.threshold
        self._steps, self._progress = 0, np.zeros(1, flow_steps.PROGRESS)
        self._covered, self._above = self._progress["covered"], np.zeros((rank, size), bool)
        self._coupled = _is_coupled(objective) or None
        rows_before = self.noise.rows
        gradient = self.noise.gradient(widened(course.start))
        self._grows = self.noise.rows > rows_before
        start = widened(course.start, self.noise.rows)
        velocity = motion_at(start, gradient, self._terms).velocity
        push = objective.noise_weights[:, None] * gradient
        quickest = 1 / (max(objective.couplings.max(), np.abs(push).max()) or 1.0)
        self._scales = np.maximum(
            _resolutions(objective, start[:, :rank], push[:, :rank], course.model.dimension),
            course.tolerance * quickest * np.abs(velocity[:, :rank]),
        )
        self._work, self._control = np.zeros((bdf.LAYERS, *start.shape)), np.zeros(1, bdf.CONTROL)
        self._widen()
        sizes = (self._work[bdf.FLOOR, :, : start.shape[1]] + np.abs(start)) * course.tolerance
        speed = (np.abs(velocity) / sizes).max()
        first = _FIRST_MOVE / max(speed, _FIRST_MOVE / quickest)
        self._work[: bdf.LAST + 2, :, : start.shape[1]] = start, first * velocity
        self._control[:] = bdf.first_control(course.tolerance, first)
        note_sides(self._above, self.columns, self._terms, self._threshold)
        memory = self.noise.recollection(size)
        self._memory, self._recalls = memory or nothing_to_recall(size), memory is not None

    def step(self, until: float) -> None:
        self.take_steps(until, 1, 0.0)

    def take_steps(self, until: float, most: int, leap: float) -> tuple[int, float]:
        before, answered, self._covered[0] = self._steps, False, 0.0
        pause = float(until), 0 if self.noise.nearly_spent() else before + most, leap
        while request := flow_steps.take_steps(
            *self._fields, self._memory[:], self._coupled, self._recalls, answered, pause
        ):
            answered = self._answer(request)
            if self.noise.nearly_spent():
                pause = pause[0], 0, leap
        covered = self._read_progress()
        return self._steps - before, covered

    def interpolate(self, back: float) -> Array:
        columns = np.empty(self.columns.shape)
        bdf.interpolate(columns, self._flow.work, self._control, back)
        return columns

    def noise_gradient(self, columns: Array) -> Array:
        return self.noise.observe(columns)

    def nearly_spent(self) -> bool:
        return self.evaluations > _DEFAULT_EVALUATIONS or self.noise.nearly_spent()

    def _answer(self, request: int) -> bool:
        """Supply what the kernel has stopped for, and say whether it needed anything."""
        noise, trial = self.noise, self._flow.trial
        if request > 0:
            noise.explore(request)
        else:
            self._read_progress()
        memory = noise.recollection(len(trial)) if self._recalls else None
        self._memory, self._recalls = memory or self._memory, memory is not None
        gradient = None if memory else noise.gradient(trial)
        if noise.rows > trial.shape[1]:
            self._widen()
        if gradient is not None:
            self._flow.gradient[:, : gradient.shape[1]] = gradient
        return request > 0 or not memory

    def _read_progress(self) -> float:
        """The time covered since the last pause. Raises if the solver has had its evaluations."""
        self.time, self.length, covered, self._steps, self.evaluations = self._progress.item()
        if self.evaluations > MOST_EVALUATIONS:
            raise SolverError(
                f"the solver gave up at t = {self.time:.6g}, after {MOST_EVALUATIONS} "
                "evaluations: shorten the run or raise tolerance"
            )
        return float(covered)

    def _widen(self) -> None:
        """New axes have been zero so far, so the step under way goes on unharmed."""
        old, rows = self._work, self.noise.rows
        layers, size, known = old.shape
        width = max(whole_lanes(rows + (_SPARE_AXES + rows // 32) * self._grows), known)
        layered = aligned_zeros(layers + 3, size, width)
        work, gradient, velocity, force = layered[:layers], layered[-3], layered[-2], layered[-1]
        self._work = work
        work[..., :known] = old
        floor = work[bdf.FLOOR]
        floor[:] = self.noise.magnitudes(width)
        floor[:, : self._scales.shape[1]] *= self._scales
        work[bdf.WEIGHTS, :, known:] = 1 / (self._tolerance * floor[:, known:])
        self.columns, budget = work[bdf.LAST], min(_DEFAULT_EVALUATIONS, MOST_EVALUATIONS)
        self._flow = flow_steps.Flow(
            work.reshape(layers, -1),
            self._control,
            self.columns,
            work[bdf.TRIAL],
            gradient,
            self._above,
            self._progress,
            self._threshold,
            budget,
        )
        self._fields = self._flow[:], Motion.held_in(velocity, force)[:], self._terms[:]


def _is_coupled(objective: Objective) -> bool:
    """Whether the Jacobian's diagonal does not serve, and its dense part is affordable."""
    rank, size = objective.couplings.shape
    matters = objective.order == 2 or bool(np.tril(objective.spikes, -1).any())
    return matters and size * (rank + size) <= _MOST_COUPLED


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
