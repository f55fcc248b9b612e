"""The observables of one state."""

import math

import numpy as np

from multispike.kernels.compiler import kernel
from multispike.kernels.geometry import Terms, correlation, fill_symmetric
from multispike.kernels.linear import four_dots, power
from multispike.support.arrays import Array


@kernel
def measure(out: Array, columns: Array, gradient: Array, terms: Terms) -> float:
    """Write m, and below it f, for the estimators at unit length; return max |UᵀU − I|."""
    size, shared = len(columns), min(columns.shape[1], gradient.shape[1])
    gram, error = np.empty((size, size)), 0.0
    fill_symmetric(gram, columns, columns, 1.0)
    for j in range(size):
        norm = math.sqrt(gram[j, j])
        for i in range(len(out) - 1):
            out[i, j] = correlation(columns, terms, i, j) / norm
        along = four_dots(columns, (j, j, j, j), gradient, j, shared)[0]
        out[-1, j] = along / (terms.order * power(norm, terms.order))  # by Euler's theorem
        for k in range(size):
            error = max(error, abs(gram[j, k] - (j == k)))
    return error
