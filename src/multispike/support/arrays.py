"""Turn what callers pass into checked arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def real_valued(name: str, values: ArrayLike) -> Array:
    """An array of real numbers, neither copied nor read, so it may be memory-mapped."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not values of type {array.dtype}")
    return array


def finite_array(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    """A fresh C-ordered float64 copy without NaN or infinity."""
    array = real_valued(name, values)
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity; every entry must be finite")
    return np.array(array, np.float64, order="C")
