"""Noise that draws only the part of the tensor that a path touches. docs/noise.md derives it.

For u = Qx in the explored subspace Q, ∇f(u) = Q∇C(x) + √p·G·φ(x). The core C is the form restricted
to Q, φ(x) is x^⊗(p−1), and G is a standard Gaussian matrix into the complement of Q, known only
through the gradients that recall holds.
"""

import functools
import math

import numpy as np

from multispike.kernels import lazy, recall
from multispike.kernels.conditioning import FibrePlan
from multispike.kernels.lazy import Scratch
from multispike.kernels.monomials import monomial_count
from multispike.kernels.recall import Memory
from multispike.kernels.rows import whole_lanes, widened
from multispike.model.frame import Frame
from multispike.noise.archive import Archive, own_points
from multispike.noise.recall import GROWING_ENTRY, RecallingNoise
from multispike.noise.stored import StoredNoise, frame_of
from multispike.support.arrays import Array
from multispike.support.resources import gigabytes
from multispike.tensors.form import CpuForm, packed_size

_OFF_SUBSPACE = 0.75  # the share of the tolerance that a point may spend on lying off the subspace
_NEW_AXIS = 1e-6  # completing the space, a shorter residual is rounding
# A default run ends undecided once a few more directions would take its memory beyond this share
# of the limit. A limit below the default one is an order to raise an error instead.
_DEFAULT_SHARE, _DEFAULT_LIMIT, _LOOKAHEAD = 0.7, 1e9, 2
_ROUGH_POINTS = 2000  # or once a rough path has this many, since their cost is cubic
# Room from the start, since nearly every path gets this far and growing is dear.
_FIRST_POINTS, _FIRST_DIRECTIONS = 64, 24
_CORE_ENTRY, _SLAB_ENTRY = 4.5, 8  # bytes: float32 with room to grow, and float64


@functools.lru_cache(maxsize=4096)
def core_bytes(directions: int, order: int) -> float:
    """The memory for a core on so many directions, and for drawing its next slab."""
    slab = monomial_count(directions, order - 1)
    return _CORE_ENTRY * packed_size(directions, order) + _SLAB_ENTRY * slab


class LazyNoise(RecallingNoise):
    """The finite-N noise, to within `tolerance`, for a start on the first `rows` axes.

    On a `rough` path, recall is not worth trying.
    """

    def __init__(
        self,
        dimension: int,
        order: int,
        rank: int,
        rows: int,
        rng: np.random.Generator,
        tolerance: float,
        memory_limit: float,
        rough: bool = False,
    ) -> None:
        own = own_points(order, tolerance, rough=rough)
        super().__init__(dimension, order, rows, tolerance, own)
        self.rng, self.memory_limit = rng, memory_limit
        self._default_budget = _DEFAULT_SHARE * max(memory_limit, _DEFAULT_LIMIT)
        self._spent, self._most_points = False, _ROUGH_POINTS if rough else math.inf
        self.subspace, self.core = Frame(dimension), CpuForm(order)
        # All the points, by their coordinates in the subspace. The responses are what G makes of
        # their orthonormalised powers, off the subspace.
        self._known, self._count, self._drawn = Archive(order - 1, tolerance), 0, 0
        self._first_width = min(rows + _FIRST_POINTS, dimension)
        directions = min(rank + _FIRST_DIRECTIONS, dimension)
        self._known.grow(max(rows - rank, 1), _FIRST_POINTS, directions, self._first_width)
        known = self._known.memory
        self._plan, self._scratch = FibrePlan.of(known, np.zeros(0, np.int64)), Scratch.of(known)
        # Moving u by δ moves its power by δ√(p−1).
        self._off_subspace = _OFF_SUBSPACE * tolerance / math.sqrt(order - 1)
        # With the spikes as axes of their own, the forces on the correlations, of order one, are
        # never added to the forces of order √N in float32.
        self._cover(widened(np.eye(rank)), 0.0)

    def memory_for(self, queries: int) -> Memory:
        width = self.rows + queries  # so that `explore` finds room for the axes that it opens
        width = max(width, self._first_width)
        return self.archive.with_room(queries, width, width)

    def explore(self, due: int) -> None:
        own = self.archive.memory
        coordinates = self._cover(own.due[:due, : whole_lanes(self.rows)], self._off_subspace, due)
        known, self.passes = self._known.memory, self.passes + 1
        # A draw that goes unused is still fresh next time.
        for point in range(self._drawn, self._count + due):
            self.draw_into(known.responses[0, point], self.rng)
            self._drawn += 1
        explored = self.core.entries, self.subspace.vectors, known[:], self._plan.transposed
        self._count = lazy.reveal(coordinates, *explored, own[:], self._scratch[:], self.rows)

    def look_up(self, columns: Array) -> Array:
        subspace, outside = self.subspace, self.blank(len(columns))
        coordinates = subspace.coordinates(columns)
        recall.recall(outside, coordinates, self._known_with_room(len(columns)), math.inf)
        outside *= math.sqrt(self.order)
        outside -= widened(subspace.combine(subspace.coordinates(outside)), self.rows)
        gradient = outside + widened(subspace.combine(self.core.gradient(coordinates)), self.rows)
        # Off the subspace f has the term u·outside, of degree p − 1 in x. Its derivative in x is
        # unknown but for its part along u, which the risk needs, and which Euler's theorem gives.
        unit = widened(columns[:, : self.rows], self.rows)
        return gradient + (self.order - 1) * (outside * unit).sum(1, keepdims=True) * unit

    def nearly_spent(self) -> bool:
        return self._spent

    def completed(self, rows: int) -> StoredNoise:
        """Draw the rest of the tensor, for a rerun from a start on the first `rows` axes."""
        axes = widened(np.eye(self.dimension))
        self._cover(axes, _NEW_AXIS)
        frame = frame_of(self.subspace.coordinates(axes[:rows])[:, : self.dimension])
        return StoredNoise(self.core, frame, tolerance=0.0)

    def _cover(self, vectors: Array, tolerance: float, points: int = 0) -> Array:
        """Their coordinates, in a subspace and a core that now hold the vectors and have room for
        so many more points."""
        coordinates = self.subspace.extend(vectors, tolerance)
        old, size = self.core.variables, self.subspace.size
        needs = points, self._count + points, size, self.rows + points
        if size == old and self._known.holds(*needs):
            return coordinates
        self._check_budget(size)
        known = self._known_with_room(points)
        for variable in range(old, size):
            draws = monomial_count(variable + 1, self.order - 1) + self._count
            slab, at = self.rng.standard_normal(draws), self.core.add_variable()
            self._plan.first_users[variable] = self._count
            subspace = self.subspace.vectors[: variable + 1]
            lazy.add_direction(self.core.entries, at, slab, subspace, old, known[:], self._plan[:])
        soon = min(size + _LOOKAHEAD * len(vectors), self.dimension)
        self._spent = self._bytes(soon) > self._default_budget or self._count > self._most_points
        return coordinates

    def _known_with_room(self, points: int) -> Memory:
        before = self._known.memory
        known = self._known.with_room(points, self.subspace.size, self.rows + points)
        if known is not before:
            self._plan = FibrePlan.of(known, self._plan.first_users)
            self._scratch = Scratch.of(known)
        return known

    def _bytes(self, size: int) -> float:
        """For the points so far, with a core on so many directions."""
        entries = self._count * (self._count + self.rows + 2 * size)
        own = self.archive.memory
        recalled = own.factor.nbytes + 2 * own.responses.nbytes
        return core_bytes(size, self.order) + GROWING_ENTRY * entries + recalled

    def _check_budget(self, size: int) -> None:
        if self._bytes(size) > self.memory_limit:
            raise MemoryError(
                f"lazy noise has explored {size} dimensions at order {self.order} and outgrows "
                f"memory_limit = {gigabytes(self.memory_limit)}: shorten the run, raise samples or "
                f"noise_tolerance (now {self.tolerance:g}), raise memory_limit, or choose another "
                "noise (docs/noise.md)"
            )
