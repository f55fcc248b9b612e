"""Noise without a core, for large N, at any order from 3. docs/noise.md derives it.

Let ψₖ be the orthonormalised powers of the points met so far, ζₖ independent N(0, p·I) vectors, and
aₖ the coefficient of u on ζₖ. Up to terms that vanish as N grows,

    ∇f(u) = Σₖ ψₖ(u)·ζₖ + pN·Σₖ aₖ·∇ψₖ(u).

That is linear in u^⊗(p−1), as a true gradient is, so recall applies to it.
"""

import math

import numpy as np

from multispike.kernels import asymptotic, recall
from multispike.kernels.asymptotic import Draws
from multispike.kernels.rows import with_room
from multispike.noise.archive import Archive, own_points
from multispike.noise.recall import GROWING_ENTRY, RecallingNoise
from multispike.support.arrays import Array
from multispike.support.resources import gigabytes

SMALLEST_DIMENSION = 1000  # from here on, `benchmarks/bias.py` finds no bias of 0.02
DIMENSIONS_PER_ESTIMATOR = 250  # about the axes that one opens by noise time 30
FILLED = 0.8  # the share of the N axes that may be opened; beyond it the aₖ lose their meaning
_NEARLY = 0.9
_DEFAULT_ROWS = 4400  # what fits within the default memory_limit
# Exploring costs the square of the number of points. This much takes some twenty seconds, and
# beyond four estimators a default run may use more.
_DEFAULT_WORK, _FEW_ESTIMATORS = 1e10, 4


def smallest_dimension(estimators: int) -> int:
    return max(SMALLEST_DIMENSION, DIMENSIONS_PER_ESTIMATOR * estimators)


class AsymptoticNoise(RecallingNoise):
    """For a start on the first `rows` axes. On a `rough` path, recall is not worth trying."""

    def __init__(
        self,
        dimension: int,
        order: int,
        rows: int,
        rng: np.random.Generator,
        tolerance: float,
        memory_limit: float,
        rough: bool = False,
    ) -> None:
        super().__init__(
            dimension, order, rows, tolerance, own_points(order, tolerance, rough=rough)
        )
        self._known = Archive(order - 1, tolerance)  # all the points, with the ζₖ as responses
        self.rng, self.memory_limit, self.rough = rng, memory_limit, rough
        self._work, self.count, none = 0.0, 0, np.zeros(0, np.int64)
        self.draws = Draws(np.zeros((0, 0)), none, 0, rows, 1.0 * order * dimension)

    def explore(self, due: int) -> None:
        own, width = self.archive.memory, self.rows + due
        points, known = own.due[:due], self._known.with_room(due, width, width)
        self._work += (self.count / max(len(own.sizes) / _FEW_ESTIMATORS, 1)) ** 2
        for point in range(self.count, recall.add_points(known, 0, points, width, known.jitter**2)):
            draw = self.normal_vector(self.rng, math.sqrt(self.order))
            known.responses[0, point, : len(draw)], self.count = draw, point + 1
            self.draws.of_points[point] = self.draws.size - 1
        recall.remember(self.memory_for(due), own.groups, points, self._field(points), self.rows)

    def look_up(self, columns: Array) -> Array:
        known = self._known.with_room(len(columns), self.rows, self.rows)
        recall.compare(columns, (0, len(columns)), known, 0, 0, self.count)
        return self._field(columns)

    def normal_vector(self, rng: np.random.Generator, scale: float = 1.0) -> Array:
        self._check_budget()
        vector = scale * super().normal_vector(rng)
        triangle, of_points, size, first_axis, weight = self.draws
        if size == min(triangle.shape):
            triangle = with_room(triangle, size + 1, size + 1)
            of_points = np.resize(of_points, len(triangle))
        triangle[size, : size + 1] = vector[first_axis:]
        self.draws = Draws(triangle, of_points, size + 1, first_axis, weight)
        return vector

    def nearly_spent(self) -> bool:
        crowded = self.rows > min(_NEARLY * FILLED * self.dimension, _DEFAULT_ROWS)
        return not self.rough and (crowded or self._work > _DEFAULT_WORK)

    def _field(self, points: Array) -> Array:
        field, shape = self.blank(len(points)), (2 * len(points), self.draws.triangle.shape[1])
        asymptotic.add_field(field, points, self._known.memory, self.draws, np.zeros(shape))
        return field

    def _check_budget(self) -> None:
        if self.rows >= FILLED * self.dimension:
            raise MemoryError(
                f"the path has opened {self.rows} of the {self.dimension} axes, which is too many "
                'for asymptotic noise: shorten the run, raise the dimension or use noise="stored"'
            )
        entries = self.count * (self.count + 2 * self.rows) + self.draws.size**2
        if GROWING_ENTRY * entries > self.memory_limit:
            raise MemoryError(
                f"asymptotic noise has {self.count} points and outgrows memory_limit = "
                f"{gigabytes(self.memory_limit)}: shorten the run, or raise noise_tolerance "
                f"(now {self.tolerance:g}) or memory_limit"
            )
