"""The observables of one state."""

import math

from multispike.kernels.compiler import kernel
from multispike.kernels.geometry import Terms, correlation
from multispike.kernels.lanes import larger
from multispike.kernels.linear import dot, power
from multispike.support.arrays import Array


@kernel
def measure(out: Array, columns: Array, gradient: Array, terms: Terms) -> float:
    """Write m, and below it f, for the estimators at unit length; return max |UᵀU − I|."""
    error = 0.0
    for j in range(len(columns)):
        norm = math.sqrt(dot(columns, j, columns, j))
        for i in range(len(out) - 1):
            out[i, j] = correlation(columns, terms, i, j) / norm
        along = dot(columns, j, gradient, j)
        out[-1, j] = along / (terms.order * power(norm, terms.order))  # by Euler's theorem
        for k in range(j + 1):
            error = larger(error, abs(dot(columns, j, columns, k) - (j == k)))
    return error
