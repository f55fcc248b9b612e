"""Gradients from earlier gradients. See `multispike.noise.recall`.

`memory` holds the points, the factor, the responses and their sizes. Axes come into use one by one,
so point and response k are zero beyond entry k + lead, which halves the work.
"""

import math

import numpy as np

from multispike.kernels.compiler import kernel
from multispike.kernels.linear import (
    add_product,
    four_dots,
    four_rows,
    padded,
    power,
    solve_lower,
    squared_norm,
)
from multispike.support.arrays import Array

Memory = tuple[Array, Array, Array, int, int, int, int]
_BATCH = 32


@kernel
def loads_and_gradients(queries: Array, memory: Memory) -> tuple[Array, Array]:
    """Each query's power along the orthonormalised powers of the points, and its gradient."""
    points, factor, responses, count, rows, lead, degree = memory
    inner, length = np.zeros((len(queries), padded(count))), min(queries.shape[1], rows)
    for k in range(count):
        for first in range(0, len(queries), 4):
            which = four_rows(first, len(queries))
            dots = four_dots(queries, which, points, k, min(length, k + lead))
            for place in range(4):
                inner[which[place], k] = power(dots[place], degree)
    loads, gradients = solve_lower(factor, count, inner), np.zeros((len(queries), padded(rows)))
    for first in range(0, count, _BATCH):
        end = min(first + _BATCH, count)
        add_product(gradients, loads, responses, (first, end), (0, min(rows, end + lead)))
    return loads, gradients


@kernel
def predict(queries: Array, memory: Memory) -> tuple[Array, Array, float]:
    """Recalled gradients, the squared share of each power that they miss, and the worst share."""
    loads, gradients = loads_and_gradients(queries, memory)
    missed, worst = np.empty(len(queries)), 0.0
    for row in range(len(queries)):
        missed[row] = 1 - squared_norm(loads, row) / power(squared_norm(queries, row), memory[-1])
        worst = max(worst, missed[row])
    return gradients, missed, worst


@kernel
def append_point(point: Array, memory: Memory, jitter: float) -> tuple[Array, float]:
    """Extend the Cholesky factor by one point; return its recalled gradient and its pivot."""
    points, factor, _, count, _, _, degree = memory
    loads, gradient = loads_and_gradients(point, memory)
    missed = power(squared_norm(point, 0), degree) - squared_norm(loads, 0)
    for k in range(min(point.shape[1], points.shape[1])):
        points[count, k] = point[0, k]
    for k in range(count):
        factor[count, k] = loads[0, k]
    factor[count, count] = math.sqrt(max(missed, 0.0) + jitter**2)
    return gradient, factor[count, count]
