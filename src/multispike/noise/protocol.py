"""What a method asks of the noise."""

import math
from typing import Protocol

import numpy as np

from multispike.kernels.recall import Memory
from multispike.kernels.rows import whole_lanes
from multispike.noise.archive import nothing_to_recall
from multispike.support.arrays import Array


class Noise(Protocol):
    """The noise in compact coordinates.

    The first r axes span the spikes. Further axes come into use as gradients point along them, so
    the state has a few hundred rows whatever the dimension. Each estimator is a padded row of
    `columns`, and gradients come back in the same layout, as wide as the axes in use need.
    """

    dimension: int
    rows: int  # axes in use
    passes: int  # over a packed tensor
    device: str = "cpu"

    def gradient(self, columns: Array) -> Array:
        """∇f at each estimator. This may draw noise and take new axes into use."""

    def observe(self, columns: Array) -> Array:
        """∇f along the axes in use, at a point of the path so far. This changes nothing."""

    def recollection(self, estimators: int) -> Memory | None:
        """A memory from which a kernel may recall the gradients by itself, if there is one."""
        return None

    def explore(self, due: int) -> None:
        """Learn the gradients at the points that such a kernel has found due."""
        raise TypeError(f"{type(self).__name__} offers no recollection, so nothing can be due")

    def magnitudes(self, width: int) -> Array:
        """The typical size of an estimator's entry in each row, to scale the solver's errors."""
        return np.ones(width)

    def normal_vector(self, rng: np.random.Generator) -> Array:
        """A draw in N dimensions. All its part off the axes in use becomes one new axis."""
        vector = np.empty(min(self.rows + 1, self.dimension))
        self.draw_into(vector, rng)
        return vector

    def normal_rows(self, count: int, rng: np.random.Generator) -> Array:
        """So many draws, as padded rows."""
        draws = [self.normal_vector(rng) for _ in range(count)]
        rows = np.zeros((count, whole_lanes(self.rows)))
        for row, draw in zip(rows, draws, strict=True):
            row[: len(draw)] = draw
        return rows

    def draw_into(self, vector: Array, rng: np.random.Generator) -> None:
        """The same, into the start of an array."""
        rows = self.rows
        rng.standard_normal(out=vector[:rows])
        if rows < self.dimension:
            vector[rows], self.rows = math.sqrt(rng.chisquare(self.dimension - rows)), rows + 1

    def lift(self, columns: Array) -> Array | None:
        """The estimators in N dimensions, as padded rows, if the axes have a place there."""
        return None

    def nearly_spent(self) -> bool:
        """Whether a run that may end at any time should end now, before the noise has to refuse."""
        return False


class NoNoise(Noise):
    def __init__(self, dimension: int, rows: int) -> None:
        self.dimension, self.rows, self.passes = dimension, rows, 0

    def gradient(self, columns: Array) -> Array:
        return np.zeros(columns.shape)

    observe = gradient

    def recollection(self, estimators: int) -> Memory:
        return nothing_to_recall(estimators)
