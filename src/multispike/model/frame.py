"""Orthonormal frames: one that grows, and one that spans the whole space."""

import math

import numpy as np

from multispike.kernels import linear
from multispike.kernels.rows import whole_lanes, widened, with_room
from multispike.support.arrays import Array


class Frame:
    """Orthonormal rows in a space of `dimension`, stored only as wide as they reach."""

    def __init__(self, dimension: int) -> None:
        self.dimension, self.size, self.reach = dimension, 0, 0
        self._store = np.zeros((0, 0))

    @property
    def vectors(self) -> Array:
        return self._store[: self.size]

    def extend(self, vectors: Array, tolerance: float = 1e-12) -> Array:
        """Gram–Schmidt: add, in order, what each padded row has beyond `tolerance` outside the
        frame. Returns their coordinates."""
        if self.size == self.dimension:
            return self.coordinates(vectors)
        count, self.reach = len(vectors), max(self.reach, vectors.shape[1])
        self._store = with_room(self._store, self.size + count, self.reach)
        along = np.zeros((2 * count, whole_lanes(self.size + count)))
        shape, vectors = (self.size, self.reach, self.dimension), np.ascontiguousarray(vectors)
        self.size = linear.extend_frame(self._store, *shape, vectors, tolerance, along)
        return along[:count]

    def coordinates(self, vectors: Array) -> Array:
        """Coordinates in the frame of padded rows."""
        vectors = np.ascontiguousarray(vectors)
        result = np.zeros((len(vectors), whole_lanes(self.size)))
        linear.fill_overlaps(result, vectors, self._store, 0, self.size, self.reach)
        return result

    def combine(self, coordinates: Array) -> Array:
        """The padded rows that have these coordinates."""
        result = np.zeros((len(coordinates), whole_lanes(self.reach)))
        inner = 0, min(self.size, coordinates.shape[1])
        linear.add_product(result, 1.0, coordinates, self._store, inner, (0, self.reach))
        return result


class CompletedFrame:
    """A frame completed to a basis of the whole space, as a product of Householder reflections."""

    def __init__(self, frame: Frame) -> None:
        self.size = frame.dimension
        self._mirrors = widened(frame.vectors[:, : self.size], self.size)
        self._signs, self._sequence = np.ones(self._mirrors.shape[1]), np.arange(frame.size)
        for k, mirror in enumerate(self._mirrors):
            self._signs[k] = -math.copysign(1, mirror[k])  # the sign that does not cancel
            mirror[k] -= self._signs[k]
            mirror /= math.sqrt(linear.dot(self._mirrors, k, self._mirrors, k))
            self._reflect(self._mirrors[k + 1 :], self._sequence[k : k + 1])

    @property
    def reflections(self) -> tuple[Array, Array]:
        """The mirrors, and the sign of each coordinate."""
        return self._mirrors, self._signs

    def coordinates(self, vectors: Array) -> Array:
        result = widened(vectors[:, : self.size], self.size)
        self._reflect(result, self._sequence)
        return result * self._signs

    def combine(self, coordinates: Array) -> Array:
        result = widened(coordinates[:, : self.size], self.size) * self._signs
        self._reflect(result, self._sequence[::-1].copy())
        return result

    def _reflect(self, vectors: Array, sequence: Array) -> None:
        linear.reflect(vectors, self._mirrors, sequence, np.empty((len(vectors), 1)))


def orthonormalised(vectors: Array) -> Array:
    """Gram–Schmidt on independent rows."""
    frame = Frame(vectors.shape[1])
    frame.extend(widened(vectors), tolerance=0.0)
    return frame.vectors[:, : vectors.shape[1]]
