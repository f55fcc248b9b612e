"""The noise floor: the largest weight that noise alone would give a spike."""

import functools
import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from multispike.fitting.residual import ROUNDING, Residual, Spikes
from multispike.model.theory import ground_energy

FALSE_ALARMS = 0.01  # of one test of Gaussian noise; choosing the rank makes a few


class Floor(Protocol):
    @property
    def source(self) -> str:
        """As in `Fit.floor_source`."""

    def __call__(self, rank: int, missed: float) -> float:
        """The floor if `rank` spikes leave the squared length `missed`."""

    def most_missed(self, rank: int) -> float:
        """The largest squared length that this noise could leave beside `rank` spikes."""


@dataclass(frozen=True)
class EstimatedFloor:
    """For Gaussian noise of the residual's size."""

    whole: Residual
    source: str = "residual"

    def __call__(self, rank: int, missed: float) -> float:
        freedom = self.whole.freedom(rank)
        if freedom <= 0:
            return math.inf
        peak = gaussian_peak(self.whole.dimension, self.whole.order, freedom)
        return peak * math.sqrt(max(missed, 0) / freedom)

    def most_missed(self, rank: int) -> float:
        return math.inf


@dataclass(frozen=True)
class KnownFloor:
    """For Gaussian noise of the standard deviation `level`, which the caller gave, or which was
    measured with `freedom` degrees of freedom."""

    whole: Residual
    level: float
    source: str = "noise"
    freedom: float = math.inf

    def __call__(self, rank: int, missed: float) -> float:
        return self.level * gaussian_peak(self.whole.dimension, self.whole.order, self.freedom)

    def most_missed(self, rank: int) -> float:
        # A level that is a tenth too low is within the floor's margin.
        return 1.2 * self.level**2 * special.chdtri(max(self.whole.freedom(rank), 1), 1e-4)


def rounding_floor(spikes: Spikes) -> float:
    """Below this a weight is lost in the float32 rounding of the largest."""
    return 10 * ROUNDING * float(np.abs(spikes.weights).max(initial=0))


@functools.cache
def gaussian_peak(dimension: int, order: int, freedom: float = math.inf) -> float:
    """The level that max |W(u)| exceeds with probability FALSE_ALARMS, in units of the noise's
    standard deviation as estimated with `freedom` degrees of freedom.

    This is the leading term of the volume of a tube about the rank-one tensors. They have
    p^((N−1)/2) times the volume of the unit sphere of one N-dimensional subspace.
    """
    tail = FALSE_ALARMS * order ** ((1 - dimension) / 2)
    if tail < 1e-290:  # the ground state, and a margin because the maximum is 1-Lipschitz in W
        return math.sqrt(-2 * math.log(FALSE_ALARMS)) - ground_energy(order) * math.sqrt(dimension)
    if math.isinf(freedom):
        return math.sqrt(special.chdtri(dimension, tail))
    left = special.betaincinv(freedom / 2, dimension / 2, tail)
    return math.sqrt(freedom * (1 - left) / left)
