"""A new tensor at every step. `kernels.steps.chain` draws the same law within its loop."""

import math

import numpy as np

from multispike.kernels.rows import widened
from multispike.noise.protocol import NoNoise
from multispike.support.arrays import Array


class FreshNoise(NoNoise):
    """No one tensor enters the risk, so observing it gives zero."""

    def __init__(self, dimension: int, rows: int, order: int, rng: np.random.Generator) -> None:
        super().__init__(dimension, rows)
        self.order, self.rng = order, rng

    def gradient(self, columns: Array) -> Array:
        """At orthonormal columns it has variance p, and p² along the estimator itself."""
        draws = self.normal_rows(len(columns), self.rng)
        columns, root = widened(columns, self.rows), math.sqrt(self.order)
        along = draws @ columns.T
        # At order 2 the gradients share one symmetric matrix.
        extra = along + along.T - root * along if self.order == 2 else 0 * along
        np.fill_diagonal(extra, (self.order - root) * along.diagonal())
        return root * draws + extra @ columns
