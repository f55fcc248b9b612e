"""Orthonormal frames: one that grows, and one that spans the whole space."""

import math

import numpy as np

from multispike.kernels import linear
from multispike.kernels.rows import widened, with_room
from multispike.support.arrays import Array


class Frame:
    """Orthonormal rows in a space of `dimension`, stored only as wide as they reach."""

    def __init__(self, dimension: int) -> None:
        self.dimension, self.size, self.reach = dimension, 0, 0
        self._store = np.zeros((0, 0))

    @property
    def vectors(self) -> Array:
        return self._store[: self.size]

    def extend(self, vectors: Array, tolerance: float = 1e-12) -> None:
        """Gram–Schmidt: add, in order, what each row has beyond `tolerance` outside the frame."""
        if self.size < self.dimension:
            self.reach = max(self.reach, vectors.shape[1])
            self._store = with_room(self._store, self.size + len(vectors), self.reach)
            self.size = linear.extend_frame(
                self._store, self.size, self.dimension, np.ascontiguousarray(vectors), tolerance
            )

    def coordinates(self, vectors: Array) -> Array:
        """Coordinates in the frame of padded rows."""
        return linear.overlaps(vectors, self._store, self.size)

    def combine(self, coordinates: Array) -> Array:
        """The padded rows that have these coordinates."""
        return linear.combinations(coordinates, self._store, self.size, self.reach)

    def project_off(self, vectors: Array) -> None:
        """Leave in each padded row only what is orthogonal to the frame."""
        linear.project_off(vectors, self._store, 0, self.size)


class CompletedFrame:
    """A frame completed to a basis of the whole space, as a product of Householder reflections."""

    def __init__(self, frame: Frame) -> None:
        self.size = frame.dimension
        self._mirrors = widened(frame.vectors[:, : self.size], self.size)
        self._signs, self._sequence = np.ones(self._mirrors.shape[1]), np.arange(frame.size)
        for k, mirror in enumerate(self._mirrors):
            self._signs[k] = -math.copysign(1, mirror[k])  # the sign that does not cancel
            mirror[k] -= self._signs[k]
            mirror /= math.sqrt(linear.squared_norm(self._mirrors, k))
            linear.reflect(self._mirrors[k + 1 :], self._mirrors, self._sequence[k : k + 1])

    def coordinates(self, vectors: Array) -> Array:
        result = widened(vectors[:, : self.size], self.size)
        linear.reflect(result, self._mirrors, self._sequence)
        return result * self._signs

    def combine(self, coordinates: Array) -> Array:
        result = widened(coordinates[:, : self.size], self.size) * self._signs
        linear.reflect(result, self._mirrors, self._sequence[::-1].copy())
        return result


def orthonormalised(vectors: Array) -> Array:
    """Gram–Schmidt on independent rows."""
    frame = Frame(vectors.shape[1])
    frame.extend(widened(vectors), tolerance=0.0)
    return frame.vectors[:, : vectors.shape[1]]
