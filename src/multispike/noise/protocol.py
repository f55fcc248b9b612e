"""What the integrator asks of the noise."""

from typing import Protocol

import numpy as np

from multispike.support.arrays import Array


class Noise(Protocol):
    """The noise in compact coordinates.

    The first r axes are the spikes. Further axes come into use as gradients point along them, so
    the state has a few hundred rows whatever the dimension. Each estimator is a padded row of
    `columns`, and gradients come back in the same layout, as wide as the axes in use need.
    """

    rows: int  # axes in use
    passes: int  # over a packed tensor

    def gradient(self, columns: Array) -> Array:
        """∇f at each estimator. This may draw noise and take new axes into use."""

    def observe(self, columns: Array) -> Array:
        """∇f along the axes in use, at a point of the path so far. This changes nothing."""

    def magnitudes(self, width: int) -> Array:
        """The typical size of an estimator's entry in each row, to scale the solver's errors."""
        return np.ones(width)


class NoNoise(Noise):
    def __init__(self, rows: int) -> None:
        self.rows, self.passes = rows, 0

    def gradient(self, columns: Array) -> Array:
        return np.zeros(columns.shape)

    observe = gradient
