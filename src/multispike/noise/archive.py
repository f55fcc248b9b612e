"""Room for a `Memory` to grow."""

import math

import numpy as np

from multispike.kernels import recall
from multispike.kernels.recall import Memory
from multispike.kernels.rows import aligned_zeros, roomier
from multispike.support.arrays import Array

_JITTER = 0.1  # of the tolerance
_SMALLEST_JITTER = 3e-7  # the rounding in a float32 gradient
_MOST_GROUPS = 64


class Archive:
    """With `apart`, each of the first queries gets a group of its own.

    Once a query is due, so is any that misses more than the tolerance over `early`.
    """

    def __init__(self, degree: int, tolerance: float, apart: bool = False, early: float = 1) -> None:
        # Each gradient counts as observed with this error, which keeps the factor well conditioned.
        jitter = max(_JITTER * tolerance, _SMALLEST_JITTER)
        soon = min(max(tolerance / early, 2 * jitter), tolerance)
        cube, square, none = np.zeros((0, 0, 0)), np.zeros((0, 0)), np.zeros(0, np.int64)
        stores = (cube, cube, cube, np.zeros((0, 0), np.int64), none, cube, square, none)
        self.memory = Memory(*stores, degree, jitter, tolerance**2, soon**2)
        self._apart, self._queries, self._height, self._widths = apart, 0, 0, (0, 0)

    @property
    def sizes(self) -> list[int]:
        return self.memory.sizes.tolist()  # type: ignore[no-any-return]

    def with_room(self, queries: int, point_width: int, width: int) -> Memory:
        """For so many queries to become points, and for responses of `width`."""
        if (
            queries > self._queries
            or max(self.sizes) + queries > self._height
            or point_width > self._widths[0]
            or width > self._widths[1]
        ):
            self._grow(max(queries, self._queries), point_width, width)
        return self.memory

    def _grow(self, queries: int, point_width: int, width: int) -> None:
        old, sizes = self.memory, self.sizes or [0] * min(queries, _MOST_GROUPS * self._apart or 1)
        needed = max(sizes) + queries

        def regrown(store: Array, length: int) -> Array:
            shape = roomier(store.shape, needed, length)
            if shape == store.shape[1:]:
                return store
            result = aligned_zeros(len(sizes), *shape)
            for target, source, size in zip(result, store, sizes, strict=False):
                target[:size, : store.shape[2]] = source[:size]  # pages never touched cost nothing
            return result

        points, responses = regrown(old.points, point_width), regrown(old.responses, width)
        factor = regrown(old.factor, points.shape[1])
        ends = np.zeros(points.shape[:2], np.int64)
        ends[: len(old.ends), : old.ends.shape[1]] = old.ends
        likeness = aligned_zeros(recall.LAYERS, queries, factor.shape[2])
        due = aligned_zeros(queries, responses.shape[2]), np.zeros(queries, np.int64)
        self.memory = Memory(
            points, factor, responses, ends, np.array(sizes), likeness, *due, *old[-4:]
        )
        self._queries, self._height = queries, points.shape[1]
        self._widths = points.shape[2], responses.shape[2]


def nothing_to_recall(queries: int) -> Memory:
    """A memory that answers every query with zero."""
    memory = Archive(1, 0.0).with_room(queries, 1, 1)
    return memory._replace(tolerance=math.inf, soon=math.inf)
