"""Estimates with confidence intervals that hold for the whole claims table at once."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # which loads scipy.stats only for the studies that call it
from numpy.typing import ArrayLike

from multispike.support.arrays import Array
from multispike.support.intervals import exact_interval

# Bonferroni: with at most MOST_INTERVALS intervals in the table, controls and printed forms
# included, the chance that any of them misses its true value is at most TABLE_ERROR_RATE.
TABLE_ERROR_RATE = 0.01
MOST_INTERVALS = 400
ERROR_RATE = TABLE_ERROR_RATE / MOST_INTERVALS


@dataclass(frozen=True)
class Estimate:
    """A value, its interval, and the number of samples or cases behind it.

    `rounding` is how far another CPU or BLAS may move a deterministic value.
    """

    value: float
    low: float
    high: float
    size: int
    rounding: float = 0.0

    @property
    def tolerance(self) -> float:
        """What the artifact check allows: about one standard error, plus rounding."""
        return (self.high - self.low) / 8 + self.rounding

    def times(self, factor: float) -> "Estimate":
        """The estimate of a positive multiple."""
        value, low, high = factor * self.value, factor * self.low, factor * self.high
        return Estimate(value, low, high, self.size, factor * self.rounding)


def computed(value: float, *, rounding: float, size: int = 1) -> Estimate:
    """A value without sampling error, such as the worst residual of an identity."""
    return Estimate(float(value), float(value), float(value), size, rounding)


def proportion(outcomes: ArrayLike, error_rate: float = ERROR_RATE) -> Estimate:
    """The share of true values, with the exact Clopper–Pearson interval."""
    hits, size = int(np.count_nonzero(outcomes)), int(np.size(outcomes))
    if size == 0:
        return Estimate(math.nan, 0.0, 1.0, 0)
    return Estimate(hits / size, *exact_interval(hits, size, error_rate), size)


def with_standard_error(
    value: float, error: float, size: int, freedom: float, error_rate: float = ERROR_RATE
) -> Estimate:
    """A Student interval around an asymptotically normal estimate."""
    half = float(-scipy.special.stdtrit(freedom, error_rate / 2) * error)
    return Estimate(float(value), float(value) - half, float(value) + half, size)


def mean(samples: ArrayLike, error_rate: float = ERROR_RATE) -> Estimate:
    """The mean of independent samples."""
    values = np.asarray(samples, float).ravel()
    error = values.std(ddof=1) / math.sqrt(values.size)
    return with_standard_error(values.mean(), error, values.size, values.size - 1, error_rate)


def slope(x: ArrayLike, y: ArrayLike) -> Estimate:
    """The least-squares slope of independent observations, which may differ in variance."""
    across, up = (np.ravel(values) - np.mean(values) for values in (np.asarray(x), np.asarray(y)))
    spread, size = across @ across, across.size
    value = across @ up / spread
    # The HC3 error of MacKinnon and White: each residual is that of the fit without its point.
    residuals = (up - value * across) / (1 - 1 / size - across**2 / spread)
    error = math.sqrt(np.square(across * residuals).sum()) / spread
    return with_standard_error(value, error, size, size - 2)


def _distance(value: float, size: int, weight: float, error_rate: float) -> Estimate:
    half = math.sqrt(weight * math.log(2 / error_rate) / 2)
    return Estimate(value, max(value - half, 0.0), value + half, size)


def distance_from_law(samples: ArrayLike, law: Any) -> Estimate:
    """The Kolmogorov distance to a SciPy law, with the Dvoretzky–Kiefer–Wolfowitz interval."""
    size = int(np.size(samples))
    value = scipy.stats.ks_1samp(np.ravel(samples), law.cdf, method="asymp").statistic
    return _distance(float(value), size, 1 / size, ERROR_RATE)


def distance_between(first: Array, second: Array) -> Estimate:
    """The largest Kolmogorov distance between matching columns of two samples."""
    value = scipy.stats.ks_2samp(first, second, method="asymp").statistic.max()
    weight, size = 1 / len(first) + 1 / len(second), min(len(first), len(second))
    return _distance(float(value), size, weight, ERROR_RATE / first.shape[1])


def fitted_exponent(x: ArrayLike, y: ArrayLike) -> Estimate:
    """The log–log slope of values without sampling error."""
    return computed(np.polyfit(np.log(x), np.log(y), 1)[0], rounding=2e-3, size=np.size(x))


def worst_error(errors: ArrayLike, rounding: float = 1e-10) -> Estimate:
    """The largest of some residuals that have no sampling error."""
    value = float(np.abs(errors).max())
    return computed(value, rounding=rounding + 1e-3 * value, size=np.size(errors))
