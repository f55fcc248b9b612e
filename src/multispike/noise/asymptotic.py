"""Noise without a core, for large N, at any order from 3. docs/noise.md derives it.

Let ψₖ be the orthonormalised powers of the points met so far, ζₖ independent N(0, p·I) vectors, and
aₖ the coefficient of u on ζₖ. Up to terms that vanish as N grows,

    ∇f(u) = Σₖ ψₖ(u)·ζₖ + pN·Σₖ aₖ·∇ψₖ(u).

That is linear in u^⊗(p−1), as a true gradient is, so recall applies to it.

A draw is normal only on the first axes, those of the spikes and the start. The rest of it has its
typical length and is orthogonal to all else, as it is in the limit. So aₖ is read off one axis, and
a path may open more axes than N.
"""

import math

import numpy as np

from multispike.kernels import asymptotic
from multispike.kernels.asymptotic import Draws
from multispike.kernels.recall import Memory
from multispike.kernels.rows import aligned_zeros
from multispike.noise.archive import Archive, own_points
from multispike.noise.recall import GROWING_ENTRY, RecallingNoise
from multispike.support.arrays import Array
from multispike.support.resources import gigabytes

# Estimators that are nearly due explore together, and share one reading of all the points.
_SOON_DUE = 1.5
_DEFAULT_BUDGET = 9e8  # bytes: a default run ends here, within the default memory_limit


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
        own = own_points(order, tolerance, early=_SOON_DUE, rough=rough)
        super().__init__(dimension, order, rows, tolerance, own)
        self.rng, self.memory_limit, self._first_axes = rng, memory_limit, rows
        self._known, self._count = Archive(order - 1, tolerance), 0
        length = math.sqrt(order * (dimension - rows))
        self.draws = Draws(np.zeros(0, np.int64), length, 1.0 * order * dimension)
        self._field = self._felt = np.zeros((0, 0))  # scratch

    def memory_for(self, queries: int) -> Memory:
        width = self.rows + queries  # so that `explore` finds room for the axes that it opens
        return self.archive.with_room(queries, width, width)

    def explore(self, due: int) -> None:
        if self._bytes() > self.memory_limit:
            raise MemoryError(
                f"asymptotic noise has {self._count} points and outgrows memory_limit = "
                f"{gigabytes(self.memory_limit)}: shorten the run, or raise noise_tolerance "
                f"(now {self.tolerance:g}) or memory_limit"
            )
        own = self.archive.memory
        known = self._known_with_room(len(own.due))
        if self._field.shape != own.due.shape:
            self._field = aligned_zeros(*own.due.shape)
        stores = own[:], known[:], self.draws[:], self._field, self._felt
        rows = asymptotic.explore(due, *stores, self.rows)
        self._count, self.rows = self._count + rows - self.rows, rows

    def look_up(self, columns: Array) -> Array:
        field, known = self.blank(len(columns)), self._known_with_room(len(columns))
        asymptotic.fill_memory_term(field, columns, known, self.draws, self._felt)
        asymptotic.add_draws(field, known, self.draws)
        return field

    def normal_vector(self, rng: np.random.Generator) -> Array:
        vector = np.empty(self.rows + 1)
        self.draw_into(vector, rng)
        return vector

    def draw_into(self, vector: Array, rng: np.random.Generator) -> None:
        first, rows = self._first_axes, self.rows
        rng.standard_normal(out=vector[:first])
        vector[first:rows] = 0
        vector[rows], self.rows = math.sqrt(self.dimension - first), rows + 1

    def nearly_spent(self) -> bool:
        return self._bytes() > _DEFAULT_BUDGET

    def _bytes(self) -> int:
        """For the points and their factor."""
        return GROWING_ENTRY * self._count * (self.rows + self._count)

    def _known_with_room(self, queries: int) -> Memory:
        """Every place for a point has its ζ, drawn in order, so growth changes no draw."""
        before, first = self._known.memory, self._first_axes
        known = self._known.with_room(queries, self.rows, first)
        if known is not before:
            drawn, places = len(self.draws.axes), known.points.shape[1]
            normals = self.rng.standard_normal((places - drawn, first))
            known.responses[0, drawn:, :first] = math.sqrt(self.order) * normals
            self.draws = self.draws._replace(axes=np.resize(self.draws.axes, places))
            self._felt = aligned_zeros(*known.likeness.shape[1:])
        return known
