"""What the integrator asks of the noise."""

from typing import Protocol

import numpy as np

from multispike.validation import Array


class Noise(Protocol):
    """The noise in compact coordinates.

    The first r axes are the spikes. Further axes come into use as gradients point along them, so
    the state has a few hundred rows whatever the dimension. Each estimator is a padded row of
    `columns`, and gradients come back in the same layout, as wide as the axes in use need.
    """

    @property
    def rows(self) -> int:
        """The number of axes in use."""

    @property
    def passes(self) -> int:
        """How often a packed tensor has been read."""

    def gradient(self, columns: Array) -> Array:
        """∇f at each estimator. This may draw noise and take new axes into use."""

    def observe(self, columns: Array) -> Array:
        """∇f along the axes in use, at a point of the path so far. This changes nothing."""


class NoNoise:
    passes = 0

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def gradient(self, columns: Array) -> Array:
        return np.zeros(columns.shape)

    observe = gradient
