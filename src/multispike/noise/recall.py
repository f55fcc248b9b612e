"""Answer from earlier gradients whenever their points determine the new one.

∇f(u) is linear in the tensor power u^⊗(p−1). If that lies within ε of the span of earlier points'
powers, ∇f(u) is the same combination of their gradients, to within ε. Inner products of powers are
powers of inner products, so the powers are never formed.
"""

from abc import abstractmethod

import numpy as np

from multispike.kernels import recall
from multispike.kernels.rows import with_room
from multispike.noise.protocol import Noise
from multispike.support.arrays import Array

_SMALLEST_JITTER = 3e-7  # the rounding in a float32 gradient


class RecallingNoise(Noise):
    """The bookkeeping. Subclasses say how to get a gradient that cannot be recalled."""

    def __init__(self, order: int, tolerance: float) -> None:
        self.order, self.tolerance = order, tolerance
        # Each gradient counts as observed with this error, which keeps the factor well conditioned.
        self.jitter = max(tolerance / 10, _SMALLEST_JITTER)
        self.count = self._lead = 0
        self.points = np.zeros((0, 0))
        self.factor = np.zeros((0, 0))  # Cholesky factor of the powers' Gram matrix
        self.responses = np.zeros((0, 0))  # factor⁻¹ @ gradients

    @abstractmethod
    def explore(self, columns: Array, missed: Array) -> None:
        """Remember enough gradients to bring each squared distance `missed` within tolerance."""

    def gradient(self, columns: Array) -> Array:
        gradient, missed, worst = self._predict(columns)
        if worst > self.tolerance**2:
            self.explore(columns / np.sqrt(np.square(columns).sum(1, keepdims=True)), missed)
            return self._predict(columns)[0]
        return gradient

    def observe(self, columns: Array) -> Array:
        return self._predict(columns)[0]

    def append_point(self, point: Array) -> tuple[Array, float]:
        """Start remembering a point, given as one padded row.

        Returns the gradient recalled there, and the scale of what recall misses. The caller then
        passes (true − recalled) / scale to `append_response`.
        """
        size, self._lead = self.count + 1, max(self._lead, self.rows - self.count)
        self.points = with_room(self.points, size, self.rows)
        self.factor = with_room(self.factor, size, size)
        self.responses = with_room(self.responses, size, self.rows)
        return recall.append_point(point, self._memory(), self.jitter)

    def append_response(self, response: Array) -> None:
        self.responses[self.count, : self.rows] = response[0, : self.rows]
        self.count += 1

    def _predict(self, columns: Array) -> tuple[Array, Array, float]:
        if not self.count:
            return np.zeros(columns.shape), np.ones(len(columns)), 1.0
        return recall.predict(columns, self._memory())

    def _memory(self) -> recall.Memory:
        arrays = self.points, self.factor, self.responses
        return *arrays, self.count, self.rows, self._lead, self.order - 1
