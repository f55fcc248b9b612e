"""A Gaussian mixture with identity covariances."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from multispike.support.arrays import Array, finite_array

_LARGEST_MEAN = 1e8  # beyond this, float64 cannot place nodes around a mean


@dataclass(frozen=True, init=False, eq=False)
class Mixture:
    """`means` has shape (n, d), or (n,) on the line; `weights` are positive and sum to one."""

    means: Array
    weights: Array

    def __init__(self, means: ArrayLike, weights: ArrayLike) -> None:
        centres, masses = finite_array("means", means), finite_array("weights", weights)
        centres = centres[:, None] if centres.ndim == 1 else centres
        if centres.ndim != 2 or not centres.size or masses.shape != centres.shape[:1]:
            raise ValueError(
                f"means must have shape (n, d) and weights shape (n,), "
                f"not {centres.shape} and {masses.shape}"
            )
        if np.abs(centres).max() > _LARGEST_MEAN:
            raise ValueError(f"means must lie within ±1e8, but reach {np.abs(centres).max():g}")
        if masses.min() <= 0:
            raise ValueError(f"weights must be positive, but one is {masses.min():g}")
        total = math.fsum(masses)
        if abs(total - 1) > 1e-6:
            raise ValueError(f"weights must sum to one, not {total:.8g}: divide them by their sum")
        object.__setattr__(self, "means", centres)
        # Sums within rounding of one keep their bits, so that matched weights stay matched.
        object.__setattr__(self, "weights", masses if abs(total - 1) < 1e-14 else masses / total)

    @property
    def dimension(self) -> int:
        return self.means.shape[1]

    def log_terms(self, points: Array) -> Array:
        """log(weight × density) of each component (rows) at each point, up to one constant."""
        return np.log(self.weights)[:, None] - cdist(self.means, points, "sqeuclidean") / 2
