"""Arithmetic that stays accurate in relative terms where the plain formula cancels."""

import math

import numpy as np

from multispike.kernels.compiler import elementwise
from multispike.support.arrays import Array

_SMALL = 0.03  # below this, eleven terms of either series reach rounding


def exp_tail(x: Array) -> Array:
    """exp(x) − 1 − x."""
    return _exp_tail(x, np.expm1(x))


def log_tail(x: Array) -> Array:
    """x − log(1 + x), for x > −1."""
    return _log_tail(x, np.log1p(x))


# A call to libm would keep these from being vectorised, so they are given NumPy's values.
@elementwise
def _exp_tail(x: float, expm1: float) -> float:
    small, series = x if abs(x) <= _SMALL else 0.0, 1.0
    for k in range(11, 2, -1):
        series = 1 + series * small * (1 / k)
    return series * small * small / 2 if abs(x) <= _SMALL else expm1 - x


@elementwise
def _log_tail(x: float, log1p: float) -> float:
    small, series = x if abs(x) <= _SMALL else 0.0, 0.0
    for k in range(12, 1, -1):
        series = 1 / k - series * small
    return series * small * small if abs(x) <= _SMALL else x - log1p


def log_sum(terms: Array) -> Array:
    """SciPy's `logsumexp` over the rows, without the checks that would slow every call."""
    top = terms.max(axis=0)
    return top + np.log(np.exp(terms - top).sum(0))


def exact_product(left: Array, right: Array) -> Array:
    """left @ right, rounded once: halves of 26 bits multiply exactly, and `fsum` adds exactly."""

    def halves(values: Array) -> Array:
        scaled = values * (2**27 + 1)
        high = scaled - (scaled - values)
        return np.stack([high, values - high])

    terms = np.einsum("aik,bkj->ijabk", halves(left), halves(right))
    rows = terms.reshape(len(left) * right.shape[1], -1).tolist()
    return np.reshape([math.fsum(row) for row in rows], terms.shape[:2])
