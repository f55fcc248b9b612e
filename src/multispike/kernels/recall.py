"""Gradients from earlier gradients. See `multispike.noise.recall`."""

import math

import numpy as np

from multispike.kernels.compiler import kernel
from multispike.kernels.linear import combinations, overlaps, power, solve_lower, squared_norm
from multispike.validation import Array


@kernel
def feature_loads(queries: Array, points: Array, factor: Array, count: int, degree: int) -> Array:
    """Coordinates of each query's tensor power along the orthonormalised powers of `points`."""
    inner = overlaps(queries, points, count)
    for row in range(len(queries)):
        for k in range(count):
            inner[row, k] = power(inner[row, k], degree)
    return solve_lower(factor, count, inner)


@kernel
def predict(
    queries: Array,
    points: Array,
    factor: Array,
    responses: Array,
    count: int,
    rows: int,
    degree: int,
) -> tuple[Array, Array, float]:
    """Recalled gradients, the squared share of each power that they miss, and the worst share."""
    loads = feature_loads(queries, points, factor, count, degree)
    missed, worst = np.empty(len(queries)), 0.0
    for row in range(len(queries)):
        missed[row] = 1 - squared_norm(loads, row) / power(squared_norm(queries, row), degree)
        worst = max(worst, missed[row])
    return combinations(loads, responses, count, rows), missed, worst


@kernel
def append_point(
    point: Array,
    points: Array,
    factor: Array,
    responses: Array,
    count: int,
    rows: int,
    degree: int,
    jitter: float,
) -> tuple[Array, float]:
    """Extend the Cholesky factor by one point; return its recalled gradient and its pivot."""
    loads = feature_loads(point, points, factor, count, degree)
    missed = power(squared_norm(point, 0), degree) - squared_norm(loads, 0)
    for k in range(min(point.shape[1], points.shape[1])):
        points[count, k] = point[0, k]
    for k in range(count):
        factor[count, k] = loads[0, k]
    factor[count, count] = math.sqrt(max(missed, 0.0) + jitter**2)
    return combinations(loads, responses, count, rows), factor[count, count]
