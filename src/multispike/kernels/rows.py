"""Arrays of row vectors, zero-padded to the whole lanes that the kernels read."""

import ctypes
import math

import numpy as np

from multispike.kernels.lanes import LANES
from multispike.support.arrays import Array

_NEARLY_FULL = 0.85
_SMALL = 64  # up to this a store doubles, since copying often costs more than the empty half
_SPARE = 128  # entries, beyond one for each row, by which a few long rows may grow


def whole_lanes(length: int) -> int:
    return -(-length // LANES) * LANES


def widened(vectors: Array, length: int = 0) -> Array:
    """A padded copy with room for at least `length` entries per row."""
    result = np.zeros((len(vectors), whole_lanes(max(length, vectors.shape[1]))))
    result[:, : vectors.shape[1]] = vectors
    return result


def aligned_zeros(*shape: int) -> Array:
    """For an array that is read often. Lanes that straddle two cache lines cost two loads."""
    size = math.prod(shape)
    raw = np.zeros(size + LANES)
    first = -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) // raw.itemsize % LANES
    return raw[first : first + size].reshape(shape)


def roomier(shape: tuple[int, ...], count: int, length: int) -> tuple[int, int]:
    """The next shape of a growing store, which must hold `count` rows of `length`."""
    height, width = shape[-2:]
    # Both sides grow together if both are nearly full, since each copy touches every page.
    if count > _NEARLY_FULL * height:
        height = max(height, count + max(count // 3, min(count + LANES, _SMALL)) + LANES)
    if length > width or (length > _NEARLY_FULL * width and count > _SPARE):
        # An odd number of lanes per row spreads the rows over the cache's sets.
        spare = max(min(length // 3, count + _SPARE), min(length + 2 * LANES, _SMALL))
        width = max(width, whole_lanes(length + spare) | LANES)
    return height, width


def with_room(store: Array, count: int, length: int) -> Array:
    """`store` itself if it holds `count` rows of `length`, else a copy with room to spare."""
    height, width = store.shape
    if count <= height and length <= width:
        return store
    result = aligned_zeros(*roomier(store.shape, count, length))
    result[:height, :width] = store
    return result
