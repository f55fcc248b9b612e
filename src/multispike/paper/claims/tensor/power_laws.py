"""Exponents in N, from the same seeds at each dimension."""

import math

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from multispike.paper.claims.estimates import ERROR_RATE, Estimate, mean
from multispike.paper.claims.series import band, curve, stacked
from multispike.support.arrays import Array


def mean_of_some(values: Array) -> Estimate:
    """For the samples that show an effect, of which a small effort may leave too few."""
    return mean(values) if len(values) > 1 else Estimate(math.nan, -math.inf, math.inf, len(values))


def _slopes(dimensions: ArrayLike, values: ArrayLike) -> Array:
    """In N, of values as [dimension, seed], for each seed whose values are all positive.

    A seed's start is the same at every N in units of N^(−1/2), so its own slope has little scatter.
    """
    table = np.asarray(values)
    shown = table[:, (table > 0).all(axis=0)]
    across = np.log(dimensions) - np.log(dimensions).mean()
    return across @ np.log(shown) / (across @ across)


def paired_exponent(dimensions: ArrayLike, values: ArrayLike) -> Estimate:
    """The mean of the seeds' exponents."""
    return mean_of_some(_slopes(dimensions, values))


def typical_exponent(dimensions: ArrayLike, values: ArrayLike) -> Estimate:
    """Their median, with its exact interval, for where a rare start changes regime with N."""
    slopes = _slopes(dimensions, values)
    if 0.5 ** len(slopes) > ERROR_RATE / 2:
        return Estimate(math.nan, -math.inf, math.inf, len(slopes))
    low, high = scipy.stats.quantile_test(slopes).confidence_interval(1 - ERROR_RATE)
    return Estimate(float(np.median(slopes)), float(low), float(high), len(slopes))


def power_law(
    panel: str, name: str, dimensions: Array, values: Array, power: float
) -> pd.DataFrame:
    """The mean log₁₀ of the positive values at each N, and a line of the predicted slope."""
    logs = [mean_of_some(np.log10(each[each > 0])) for each in values]
    line = logs[1].value + power * np.log10(dimensions / dimensions[1])
    return stacked(
        band(panel, name, dimensions, logs),
        curve(panel, f"theory: slope ${power:.3g}$", dimensions, line, tolerance=logs[1].tolerance),
    )
