"""Answer from earlier gradients whenever their points determine the new one.

∇f(u) is linear in the tensor power u^⊗(p−1). If that lies within ε of the span of earlier points'
powers, ∇f(u) is the same combination of their gradients, to within ε. Inner products of powers are
powers of inner products, so the powers are never formed.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from multispike.kernels import recall
from multispike.kernels.recall import Likeness, Memory
from multispike.kernels.rows import whole_lanes, with_room
from multispike.noise.protocol import Noise
from multispike.support.arrays import Array

GROWING_ENTRY = 12  # bytes for a float64 in an array with room to grow
_JITTER = 0.1  # of the tolerance
_SMALLEST_JITTER = 3e-7  # the rounding in a float32 gradient

# Told which point is being remembered, a function for the gradient recalled there, and the scale of
# what recall misses, it returns (true − recalled)/scale.
Respond = Callable[[int, Callable[[], Array], float], Array]


class RecallingNoise(Noise):
    """The bookkeeping. Subclasses say how to get a gradient that cannot be recalled."""

    def __init__(self, dimension: int, order: int, rows: int, tolerance: float) -> None:
        self.dimension, self.order, self.rows, self.tolerance = dimension, order, rows, tolerance
        # Each gradient counts as observed with this error, which keeps the factor well conditioned.
        self.jitter, self.passes = max(_JITTER * tolerance, _SMALLEST_JITTER), 0
        empty = np.zeros((0, 0))
        self.memory = Memory(empty, empty, empty, np.zeros(0, np.int64), 0, order - 1)

    @property
    def count(self) -> int:
        return self.memory.size

    @abstractmethod
    def explore(self, columns: Array, missed: Array) -> None:
        """Remember enough gradients to bring each squared distance `missed` within tolerance."""

    def gradient(self, columns: Array) -> Array:
        gradient, missed = self.blank(columns), np.empty(len(columns))
        if self.recall(gradient, missed, columns) <= self.tolerance**2:
            return gradient
        self.explore(columns / np.sqrt(np.square(columns).sum(1, keepdims=True)), missed)
        return RecallingNoise.observe(self, columns)

    def observe(self, columns: Array) -> Array:
        gradient = self.blank(columns)
        self.recall(gradient, np.empty(len(columns)), columns)
        return gradient

    def blank(self, columns: Array) -> Array:
        return np.zeros((len(columns), whole_lanes(self.rows)))

    def recall(self, gradient: Array, missed: Array, columns: Array) -> float:
        """Fill in the first two, and return the largest share missed."""
        return recall.recall(gradient, missed, columns, self.memory)

    def remember(self, points: Array, respond: Respond, least: float = -np.inf) -> Likeness:
        """Add in turn each padded row whose squared share missed is above `least`."""
        likeness = recall.likeness_of(points, self.memory, np.empty(len(points)))[0]
        for which in range(len(points)):
            if likeness.missed[which] > least:
                self._make_room()
                pivot = recall.append_point(points, which, likeness.loads, self.memory, self.jitter)
                recalled = partial(self._combination, likeness.loads[which : which + 1])
                response, count = respond(which, recalled, pivot), self.count
                self.memory.responses[count, : self.rows] = response[0, : self.rows]
                self.memory.ends[count] = self.rows
                self.memory = self.memory._replace(size=count + 1)
                recall.extend_likeness(likeness, points, self.memory, count)
        return likeness

    def _combination(self, loads: Array) -> Array:
        gradient = self.blank(loads)
        recall.add_remembered(gradient, loads, self.memory.responses, self.memory)
        return gradient

    def _make_room(self) -> None:
        """For one more point, whose response may open one more axis."""
        points, factor, responses, ends, count, degree = self.memory
        points, responses = (
            with_room(each, count + 1, self.rows + 1) for each in (points, responses)
        )
        ends = ends if count < len(ends) else np.resize(ends, len(points))
        factor = with_room(factor, count + 1, count + 1)
        self.memory = Memory(points, factor, responses, ends, count, degree)
