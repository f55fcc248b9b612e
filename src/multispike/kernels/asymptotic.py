"""The gradient of asymptotic noise. See `multispike.noise.asymptotic`.

`known` holds all the points in one group. Its responses are the ζₖ on the first axes.
"""

import math
from typing import NamedTuple

from multispike.kernels.compiler import kernel
from multispike.kernels.lanes import smaller
from multispike.kernels.linear import Index, add_product, clear, copy_row, power, solve_transposed
from multispike.kernels.recall import (
    COSINES,
    LOADS,
    Memory,
    add_remembered,
    compare,
    remember,
    unexplained,
)
from multispike.support.arrays import Array

_BATCH = 16  # points: few enough to stay in cache between their two readings


class Draws(NamedTuple):
    """What each ζₖ has off the first axes: a fixed length, along an axis of its own."""

    axes: Array  # for each point
    length: float
    memory_weight: float  # pN


@kernel
def fill_memory_term(out: Array, queries: Array, known: Memory, draws: Draws, felt: Array) -> None:
    """out = pN·Σₖ aₖ·∇ψₖ(u), where aₖ is the coefficient of u on ζₖ. `felt` is scratch.

    With ψ = L⁻¹·⟨uᵢ, u⟩^(p−1), the sum is (p−1)·Σᵢ (L⁻ᵀa)ᵢ·⟨uᵢ, u⟩^(p−2)·uᵢ. Since L⁻ᵀa needs no
    cosine, one reading of the points serves for the sum and compares the queries with them.
    """
    count, size = len(queries), known.sizes[0]
    for k in range(Index(count)):
        for point in range(Index(size)):
            axis = draws.axes[point]
            felt[k, point] = queries[k, Index(axis)] if axis < queries.shape[1] else 0.0
    solve_transposed(known.factor[0], size, felt[:count])
    clear(out)
    clear(known.likeness[LOADS])
    scale = draws.memory_weight * known.degree / draws.length
    for first in range(0, size, _BATCH):
        end = smaller(first + _BATCH, size)
        compare(queries, (0, count), known, 0, first, end)
        for k in range(Index(count)):
            for point in range(Index(first), Index(end)):
                felt[k, point] *= power(known.likeness[COSINES, k, point], known.degree - 1)
        add_product(out, scale, felt, known.points[0], (first, end), (0, known.ends[0, end - 1]))


@kernel
def add_draws(out: Array, known: Memory, draws: Draws) -> None:
    """out += Σₖ ψₖ(u)·ζₖ, for the queries last compared."""
    size, loads = known.sizes[0], known.likeness[LOADS]
    add_remembered(out, 1.0, loads, known.responses[0], known.ends[0], size)
    for k in range(Index(len(out))):
        for point in range(Index(size)):
            out[k, Index(draws.axes[point])] += draws.length * loads[k, point]


@kernel
def add_compared(known: Memory, points: Array, width: int, least: float) -> int:
    size = known.sizes[0]
    for row in range(len(points)):
        outside, whole = unexplained(points, row, known)
        if outside > least * whole:
            copy_row(known.points[0], size, points, row, 1.0)
            copy_row(known.factor[0], size, known.likeness[LOADS], row, 1.0)
            known.factor[0, size, size] = math.sqrt(outside + known.jitter * known.jitter)
            known.ends[0, size] = width
            compare(points, (0, len(points)), known, 0, size, size + 1)
            size += 1
    known.sizes[0] = size
    return size


@kernel
def explore(
    due: int, own: Memory, known: Memory, draws: Draws, field: Array, felt: Array, rows: int
) -> int:
    """Give `own` the gradients at its points that are due, and return the axes then in use.

    `field` and `felt` are scratch. A new point has no part along its own ζ, so the memory term
    can come before it is added.
    """
    points, gradients, before = own.due[:due], field[:due], known.sizes[0]
    fill_memory_term(gradients, points, known, draws, felt)
    for point in range(before, add_compared(known, points, rows, known.jitter * known.jitter)):
        draws.axes[point] = rows
        rows += 1
    add_draws(gradients, known, draws)
    remember(own, own.groups, points, gradients, rows)
    return rows
