"""Force, projection and retraction, which every method shares. See `multispike.model.objective`.

Arrays called `columns` hold Uᵀ: one estimator per padded row. Small matrices on pairs of estimators
are padded too. Nothing here allocates, so that a chain of steps can run inside one kernel.
"""

import math
from typing import NamedTuple

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.lanes import LANES, fma, larger, load, splat, store, total
from multispike.kernels.linear import Index, copy_row, power, width_of
from multispike.support.arrays import Array

_ORTHONORMAL = 1e-7  # one more iteration squares this
_MOST_ITERATIONS = 1000  # each lifts a small singular value by half
_copy_row = inline(copy_row.py_func)  # a call would be a tenth of a step of SGD


class Terms(NamedTuple):
    """The objective, as the kernels read it."""

    order: int
    couplings: Array  # p·λᵢμⱼ
    noise_weights: Array  # μⱼ/√(MN)
    spikes: Array  # row i is spike i on the first axes
    first_axes: Array  # spike i is zero before this axis
    end_axes: Array  # and from this one on


@inline
def correlation(columns: Array, terms: Terms, spike: int, estimator: int) -> float:
    value = 0.0
    for axis in range(Index(terms.first_axes[spike]), Index(terms.end_axes[spike])):
        value += terms.spikes[spike, axis] * columns[estimator, axis]
    return value


@kernel
def fill_correlations(out: Array, columns: Array, terms: Terms) -> None:
    """m, as [spike, estimator]."""
    for i in range(len(out)):
        for j in range(len(columns)):
            out[i, j] = correlation(columns, terms, i, j)


@inline
def strength(value: float, order: int) -> float:
    """What a threshold is compared with. Only at even order is −v as good as v."""
    return value if order % 2 else abs(value)


@kernel
def note_sides(above: Array, columns: Array, terms: Terms, threshold: float) -> bool:
    """Update which correlations are at or above the threshold, and say whether any has crossed."""
    crossed = False
    for i in range(len(above)):
        for j in range(len(columns)):
            now = strength(correlation(columns, terms, i, j), terms.order) >= threshold
            crossed, above[i, j] = crossed or now != above[i, j], now
    return crossed


@inline
def fill_force(force: Array, columns: Array, gradient: Array, terms: Terms) -> None:
    """F: minus the Euclidean gradient of the risk, given ∇f at each estimator."""
    for j in range(len(columns)):
        _copy_row(force, j, gradient, j, -terms.noise_weights[j])
        for i in range(len(terms.couplings)):
            pull = terms.couplings[i, j] * power(correlation(columns, terms, i, j), terms.order - 1)
            for axis in range(Index(terms.first_axes[i]), Index(terms.end_axes[i])):
                force[j, axis] += pull * terms.spikes[i, axis]


@inline
def fill_symmetric(out: Array, left: Array, right: Array, scale: float) -> None:
    """out = scale·(left @ right.T + right @ left.T)/2."""
    width = width_of(left)
    for j in range(len(left)):
        for k in range(j + 1):
            one = other = splat(0.0)
            for at in range(0, width, LANES):
                one = fma(load(left, j * width + at), load(right, k * width + at), one)
                other = fma(load(left, k * width + at), load(right, j * width + at), other)
            out[j, k] = out[k, j] = total(one + other) * (scale / 2)


@inline
def fill_mixed(out: Array, base: Array, mixing: Array, columns: Array) -> None:
    """out = base + mixing @ columns. With mixing = −sym(columns @ base.T), that is (1.6)."""
    width = width_of(columns)
    for j in range(len(columns)):
        for at in range(0, width, LANES):
            lanes = load(base, j * width + at)
            for k in range(len(columns)):
                lanes = fma(splat(mixing[j, k]), load(columns, k * width + at), lanes)
            store(out, j * width + at, lanes)


@inline
def retract(out: Array, rows: Array, small: Array) -> bool:
    """out = polar(rows), by Newton–Schulz steps; false if the rows are dependent.

    The steps multiply the rows themselves, so a short row beside a long one keeps its digits.
    `rows` and the square `small` are overwritten.
    """
    size, width = len(rows), rows.size
    for _ in range(_MOST_ITERATIONS):
        fill_symmetric(small, rows, rows, 1.0)
        bound = error = 0.0
        for j in range(size):
            row_sum = 0.0
            for k in range(size):
                row_sum += abs(small[j, k])
                error = larger(error, abs(small[j, k] - (j == k)))
            bound = larger(bound, row_sum)
        if not 0 < bound < math.inf:
            return False
        shrink = 1.0 if 0.5 < bound < 2 else 1 / bound  # the steps converge below 3
        for j in range(size):
            for k in range(size):
                small[j, k] = ((j == k) - shrink * small[j, k]) / 2
        fill_mixed(out, rows, small, rows)
        if error < _ORTHONORMAL:
            return True
        for at in range(0, width, LANES):
            store(rows, at, load(out, at) * splat(math.sqrt(shrink)))
    return False
