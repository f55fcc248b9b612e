"""Room for a `Memory` to grow."""

import math
from collections.abc import Callable

import numpy as np

from multispike.kernels import recall
from multispike.kernels.lanes import LANES
from multispike.kernels.recall import Memory
from multispike.kernels.rows import aligned_zeros, roomier, whole_lanes
from multispike.support.arrays import Array

_JITTER = 0.1  # of the tolerance
_SMALLEST_JITTER = 3e-7  # the rounding in a float32 gradient
# An estimator's latest points say nearly all that is known of its next gradient: with these, a
# path explores some 5% more than with all of everyone's.
_WINDOW = 32


class Archive:
    """Once a query is due, so is any that misses more than the tolerance over `early`."""

    def __init__(self, degree: int, tolerance: float, window: int = 0, early: float = 1) -> None:
        # Each gradient counts as observed with this error, which keeps the factor well conditioned.
        jitter = max(_JITTER * tolerance, _SMALLEST_JITTER)
        soon = min(max(tolerance / early, 2 * jitter), tolerance)
        self.memory = Memory.without_room(window, degree, jitter, 1.0 * tolerance**2, 1.0 * soon**2)
        self._room = -1, 0, 0, 0  # for queries, points, and the entries of points and responses

    def with_room(self, queries: int, point_width: int, width: int) -> Memory:
        """For so many queries to become points, and for responses of `width`."""
        needed = self.memory.window or sum(self.memory.sizes.tolist()) + queries
        if not self.holds(queries, needed, point_width, width):
            self.grow(max(queries, self._room[0]), needed, point_width, width)
        return self.memory

    def holds(self, queries: int, points: int, point_width: int, width: int) -> bool:
        most, height, point_room, room = self._room
        return queries <= most and points <= height and point_width <= point_room and width <= room

    def grow(self, queries: int, needed: int, point_width: int, width: int) -> None:
        """Make room for `needed` points in all, with some to spare."""
        old = self.memory
        groups = queries if old.window else 1

        def regrown(store: Array, length: int) -> Array:
            height, room = roomier(store.shape, needed, length)
            return _enlarged(store, aligned_zeros, groups, old.window or height, room)

        points, responses = regrown(old.points, point_width), regrown(old.responses, width)
        height, integers = points.shape[1], lambda *shape: np.zeros(shape, np.int64)
        side = whole_lanes(height) | LANES
        self.memory = old._replace(
            points=points,
            factor=_enlarged(old.factor, aligned_zeros, groups, height, side),
            responses=responses,
            ends=_enlarged(old.ends, integers, groups, height),
            sizes=_enlarged(old.sizes, integers, groups),
            likeness=aligned_zeros(recall.LAYERS, queries, side),
            due=aligned_zeros(queries, responses.shape[2]),
            groups=integers(queries),
        )
        self._room = queries, height, points.shape[2], responses.shape[2]


def _enlarged(store: Array, zeros: Callable[..., Array], *shape: int) -> Array:
    if shape == store.shape:
        return store
    result = zeros(*shape)
    result[tuple(map(slice, store.shape))] = store
    return result


def own_points(order: int, tolerance: float, *, early: float = 1, rough: bool = False) -> Archive:
    """Each estimator's latest, which on a `rough` path tell nothing of the next.

    At order 2 all keep all, since any may turn into any other.
    """
    return Archive(order - 1, tolerance, 1 if rough else _WINDOW if order > 2 else 0, early)


def nothing_to_recall(queries: int) -> Memory:
    """A memory that answers every query with zero."""
    memory = Archive(1, 0.0).with_room(queries, 1, 1)
    return memory._replace(tolerance=math.inf, soon=math.inf)
