"""Answer from earlier gradients whenever their points determine the new one.

∇f(u) is linear in the tensor power u^⊗(p−1). If that lies within ε of the span of earlier points'
powers, ∇f(u) is the same combination of their gradients, to within ε. Inner products of powers are
powers of inner products, so the powers are never formed.

Any subset of the points gives a valid answer. Estimators are orthogonal, so from order 3 on one's
points tell little about another, and each looks at its own latest alone.
"""

from abc import abstractmethod

import numpy as np

from multispike.kernels import recall
from multispike.kernels.recall import Memory
from multispike.kernels.rows import whole_lanes
from multispike.noise.archive import Archive
from multispike.noise.protocol import Noise
from multispike.support.arrays import Array

GROWING_ENTRY = 12  # bytes for a float64 in an array with room to grow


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
        if due := self.recall(gradient, columns, strict=True):
            self.explore(due)
            return RecallingNoise.observe(self, columns)
        return gradient

    def observe(self, columns: Array) -> Array:
        gradient = self.blank(len(columns))
        self.recall(gradient, columns, strict=False)
        return gradient

    def blank(self, count: int) -> Array:
        return np.zeros((count, whole_lanes(self.rows)))

    def recall(self, gradient: Array, columns: Array, *, strict: bool) -> int:
        return recall.recall(gradient, columns, self.memory_for(len(columns)), strict)
