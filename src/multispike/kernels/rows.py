"""Arrays of row vectors, zero-padded to the whole lanes that the kernels read."""

import numpy as np

from multispike.kernels.lanes import LANES
from multispike.support.arrays import Array

_NEARLY_FULL = 0.85
_SPARE = 128  # entries, beyond one for each row, by which a few long rows may grow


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
    # Both sides grow together if both are nearly full, since each copy touches every page.
    if count > _NEARLY_FULL * height:
        height = max(height, count + count // 3 + LANES)
    if length > width or (length > _NEARLY_FULL * width and count > _SPARE):
        # An odd number of lanes per row spreads the rows over the cache's sets.
        width = max(width, whole_lanes(length + min(length // 3, count + _SPARE)) | LANES)
    result = np.zeros((height, width))
    result[: len(store), : store.shape[1]] = store
    return result
