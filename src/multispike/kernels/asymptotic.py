"""The gradient of asymptotic noise. See `multispike.noise.asymptotic`.

`known` holds all the points in one group. Its responses are the ζₖ on the first axes.
"""

from typing import NamedTuple

from multispike.kernels.compiler import Fields, kernel
from multispike.kernels.lanes import smaller
from multispike.kernels.linear import Index, add_product, clear, power, solve_transposed
from multispike.kernels.recall import (
    COSINES,
    LOADS,
    Memory,
    add_compared,
    add_remembered,
    compare,
    remember,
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
def explore(
    due: int,
    own_fields: Fields,
    known_fields: Fields,
    draw_fields: Fields,
    field: Array,
    felt: Array,
    rows: int,
) -> int:
    """Give the estimators' own memory the gradients that are due, and return the axes in use.

    `field` and `felt` are scratch. A new point has no part along its own ζ, so the memory term
    can come before it is added.
    """
    own, known, draws = Memory(*own_fields), Memory(*known_fields), Draws(*draw_fields)
    points, gradients, before = own.due[:due], field[:due], known.sizes[0]
    fill_memory_term(gradients, points, known, draws, felt)
    for point in range(before, add_compared(known, 0, points, rows, known.jitter * known.jitter)):
        draws.axes[point] = rows
        rows += 1
    add_draws(gradients, known, draws)
    remember(own, own.groups, points, gradients, rows)
    return rows
