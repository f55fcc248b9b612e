"""Turn what callers pass into checked arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def real_valued(name: str, values: ArrayLike) -> Array:
    """An array of real numbers, neither copied nor read, so it may be memory-mapped.

    Every array that a caller passes comes through here.
    """
    if _has_masked_entries(values):
        raise ValueError(
            f"{name} has masked entries, but every entry is needed: impute them, as with "
            "array.filled(value)"
        )
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not values of type {array.dtype}")
    return array


def _has_masked_entries(values: object) -> bool:
    """NumPy drops a mask on conversion, even one inside a list, and keeps what lay under it."""
    if isinstance(values, Sequence) and not isinstance(values, str | bytes | range):
        return any(_has_masked_entries(each) for each in values if not isinstance(each, float))
    return bool(np.ma.is_masked(values))


def finite_array(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    """A fresh C-ordered float64 copy without NaN or infinity."""
    array = real_valued(name, values)
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity; every entry must be finite")
    return np.array(array, np.float64, order="C")
