"""Noise that draws only the part of the tensor that a path touches. docs/noise.md derives it.

For u = Qx in the explored subspace Q, ∇f(u) = Q∇C(x) + √p·G·φ(x). The core C is the form restricted
to Q, φ(x) is x^⊗(p−1), and G is a standard Gaussian matrix into the complement of Q, known only
through the gradients that recall holds.
"""

import math
from collections.abc import Callable

import numpy as np

from multispike.kernels import linear
from multispike.kernels.conditioning import Points, Shape, condition
from multispike.kernels.monomials import monomial_count, weigh
from multispike.kernels.rows import widened, with_room
from multispike.model.frame import Frame
from multispike.noise.recall import GROWING_ENTRY, RecallingNoise
from multispike.noise.stored import StoredNoise, frame_of
from multispike.support.arrays import Array
from multispike.support.resources import gigabytes
from multispike.tensors.form import CpuForm, packed_size

_OFF_SUBSPACE = 0.75  # the share of the tolerance that a point may spend on lying off the subspace
_NEW_AXIS = 1e-6  # completing the space, a shorter residual is rounding
# A default run ends undecided once a few more directions would take the core beyond this share of
# the limit. A limit below the default one is an order to raise an error instead.
_DEFAULT_SHARE, _DEFAULT_LIMIT, _LOOKAHEAD = 0.7, 1e9, 2
_CORE_ENTRY, _SLAB_ENTRY = 4.5, 8  # bytes: float32 with room to grow, and float64


def core_bytes(directions: int, order: int) -> float:
    """The memory for a core on so many directions, and for drawing its next slab."""
    slab = monomial_count(directions, order - 1)
    return _CORE_ENTRY * packed_size(directions, order) + _SLAB_ENTRY * slab


class LazyNoise(RecallingNoise):
    """The finite-N noise, to within `tolerance`, for a start on the first `rows` axes."""

    def __init__(
        self,
        dimension: int,
        order: int,
        rank: int,
        rows: int,
        rng: np.random.Generator,
        tolerance: float,
        memory_limit: float,
    ) -> None:
        super().__init__(dimension, order, rows, tolerance)
        self.rng, self.memory_limit = rng, memory_limit
        self._default_budget = _DEFAULT_SHARE * max(memory_limit, _DEFAULT_LIMIT)
        self._spent = False
        self.subspace, self.core = Frame(dimension), CpuForm(order)
        self._coordinates = np.zeros((0, 0))  # of the remembered points in the subspace
        self._transposed = np.zeros((0, 0))
        self._first_users = np.zeros(0, np.int64)
        # With the spikes as axes of their own, the forces on the correlations, of order one, are
        # never added to the forces of order √N in float32.
        self._cover(widened(np.eye(rank)), 0.0)

    def explore(self, columns: Array, missed: Array) -> None:
        due = widened(columns[missed > self.tolerance**2, : self.rows], self.rows)
        # Moving u by δ moves its power by δ√(p−1).
        self._cover(due, _OFF_SUBSPACE * self.tolerance / math.sqrt(self.order - 1))
        coordinates = self.subspace.coordinates(due)
        points = self.subspace.combine(coordinates)
        insides = self.subspace.combine(self.core.gradient(coordinates))
        self.passes += 1

        def response(which: int, recall: Callable[[], Array], pivot: float) -> Array:
            self._record(coordinates[which])
            fresh, inside = self.normal_vector(self.rng), insides[which]
            recalled = recall()
            outside = widened(recalled, self.subspace.reach)
            outside[0, : self.rows] += math.sqrt(self.order) * pivot * fresh
            self.subspace.project_off(outside)
            outside[0, : len(inside)] += inside
            return (outside[:, : recalled.shape[1]] - recalled) / pivot

        self.remember(points, response)

    def nearly_spent(self) -> bool:
        return self._spent

    def completed(self, rows: int) -> StoredNoise:
        """Draw the rest of the tensor, for a rerun from a start on the first `rows` axes."""
        axes = widened(np.eye(self.dimension))
        self._cover(axes, _NEW_AXIS)
        frame = frame_of(self.subspace.coordinates(axes[:rows])[:, : self.dimension])
        return StoredNoise(self.core, frame, tolerance=0.0)

    def _record(self, x: Array) -> None:
        self._coordinates = with_room(self._coordinates, self.count + 1, len(x))
        self._transposed = with_room(self._transposed, len(x), self.count + 1)
        self._coordinates[self.count, : len(x)] = self._transposed[: len(x), self.count] = x

    def _cover(self, vectors: Array, tolerance: float) -> None:
        """Extend the subspace, and the core with it, until the vectors lie in it."""
        self.subspace.extend(vectors, tolerance)
        old, size = self.core.variables, self.subspace.size
        self._check_budget(size)
        if size == old:
            return
        soon = min(size + _LOOKAHEAD * len(vectors), self.dimension)
        self._spent = core_bytes(soon, self.order) > self._default_budget
        self._first_users = np.append(self._first_users, [self.count] * (size - old))
        rows_of_g = linear.overlaps(self.subspace.vectors[old:], self.memory.responses, self.count)
        for variable, known in enumerate(rows_of_g / math.sqrt(self.order), old):
            slab = self.rng.standard_normal(monomial_count(variable + 1, self.order - 1))
            if self.count:
                self._reconcile(slab, old, known)
            weigh(slab, self.order, variable)
            self.core.add_variable(slab)

    def _reconcile(self, slab: Array, variables: int, known: Array) -> None:
        """Make a new variable's fresh coefficients agree with the gradients given out so far.

        Monomials that have it once, and otherwise only the old `variables`, come first. They are
        a row of G, of which those gradients have shown the part `known`.
        """
        degree, errors = self.order - 1, self.jitter * self.rng.standard_normal(self.count)
        points = Points(self._coordinates, self._transposed, self._first_users)
        shape = Shape(monomial_count(variables, degree), degree, variables)
        condition(slab, shape, points, self.memory.factor, known, errors)

    def _check_budget(self, size: int) -> None:
        entries = self.count * (self.count + 2 * self.rows + 2 * size)
        needed = core_bytes(size, self.order) + GROWING_ENTRY * entries
        if needed > self.memory_limit:
            raise MemoryError(
                f"lazy noise has explored {size} dimensions at order {self.order} and outgrows "
                f"memory_limit = {gigabytes(self.memory_limit)}: shorten the run, raise samples or "
                f"noise_tolerance (now {self.tolerance:g}), raise memory_limit, or choose another "
                "noise (docs/noise.md)"
            )
