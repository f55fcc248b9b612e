"""Arrays of row vectors, zero-padded to the whole lanes that the kernels read."""

import numpy as np

from multispike.kernels.lanes import LANES
from multispike.support.arrays import Array


def whole_lanes(length: int) -> int:
    return -(-length // LANES) * LANES


def widened(vectors: Array, length: int = 0) -> Array:
    """A padded copy with room for at least `length` entries per row."""
    result = np.zeros((len(vectors), whole_lanes(max(length, vectors.shape[1]))))
    result[:, : vectors.shape[1]] = vectors
    return result


def with_room(store: Array, count: int, length: int) -> Array:
    """`store` itself if it holds `count` rows of `length`, else a copy with room to spare."""
    if count <= store.shape[0] and length <= store.shape[1]:
        return store
    height, width = store.shape
    # An odd number of lanes per row spreads the rows over the cache's sets.
    width = width if length <= width else whole_lanes(length + min(length // 4, 128)) | LANES
    result = np.zeros((height if count <= height else count + count // 4 + LANES, width))
    result[:height, : store.shape[1]] = store
    return result
