"""Answer from earlier gradients whenever their points determine the new one.

∇f(u) is linear in the tensor power u^⊗(p−1). If that lies within ε of the span of earlier points'
powers, ∇f(u) is the same combination of their gradients, to within ε. Inner products of powers are
powers of inner products, so the powers are never formed.

Any subset of the points gives a valid answer. Estimators are orthogonal, so from order 3 on one's
points tell little about another, and each looks at its own latest alone.
"""

import math
from abc import abstractmethod

import numpy as np

from multispike.kernels import recall
from multispike.kernels.recall import Memory
from multispike.kernels.rows import whole_lanes
from multispike.noise.archive import Archive
from multispike.noise.protocol import Noise
from multispike.support.arrays import Array

GROWING_ENTRY = 12  # bytes for a float64 in an array with room to grow
_FORGOTTEN = 10  # tolerances: a point of the latest step misses less


class RecallingNoise(Noise):
    """The bookkeeping. Subclasses say how to get a gradient that cannot be recalled."""

    def __init__(
        self, dimension: int, order: int, rows: int, tolerance: float, archive: Archive
    ) -> None:
        self.dimension, self.order, self.rows, self.tolerance = dimension, order, rows, tolerance
        self.archive, self.passes = archive, 0

    @abstractmethod
    def explore(self, due: int) -> None: ...

    def recollection(self, estimators: int) -> Memory | None:
        return self.memory_for(estimators)

    def memory_for(self, queries: int) -> Memory:
        return self.archive.with_room(queries, self.rows, self.rows)

    def gradient(self, columns: Array) -> Array:
        gradient = self.blank(len(columns))
        if due := self._recall(gradient, columns, self.archive.memory.tolerance):
            self.explore(due)
            gradient = self.blank(len(columns))
            self._recall(gradient, columns, math.inf)
        return gradient

    def observe(self, columns: Array) -> Array:
        gradient, forgets = self.blank(len(columns)), self.archive.memory.window
        most = (_FORGOTTEN * self.tolerance) ** 2 if forgets else math.inf
        return self.look_up(columns) if self._recall(gradient, columns, most) else gradient

    @abstractmethod
    def look_up(self, columns: Array) -> Array:
        """`observe`, for a point that has left its estimator's window or was another's."""

    def blank(self, count: int) -> Array:
        return np.zeros((count, whole_lanes(self.rows)))

    def _recall(self, gradient: Array, columns: Array, most: float) -> int:
        return recall.recall(gradient, columns, self.memory_for(len(columns)), most)
