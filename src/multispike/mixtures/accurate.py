"""Arithmetic that stays accurate in relative terms where the plain formula cancels."""

import math

import numpy as np

from multispike.kernels.compiler import elementwise
from multispike.support.arrays import Array

_SMALL = 0.03  # below this, eleven terms of either series reach rounding


@elementwise
def exp_tail(x: float) -> float:
    """exp(x) − 1 − x."""
    if abs(x) > _SMALL:
        return math.expm1(x) - x
    series = 1.0
    for k in range(11, 2, -1):
        series = 1 + series * x * (1 / k)
    return series * x * x / 2


@elementwise
def log_tail(x: float) -> float:
    """x − log(1 + x), for x > −1."""
    if abs(x) > _SMALL:
        return x - math.log1p(x)
    series = 0.0
    for k in range(12, 1, -1):
        series = 1 / k - series * x
    return series * x * x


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
