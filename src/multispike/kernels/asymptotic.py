"""The gradient of asymptotic noise. See `multispike.noise.asymptotic`."""

from typing import NamedTuple

import numpy as np

from multispike.kernels.compiler import kernel
from multispike.kernels.linear import padded, solve_transposed
from multispike.kernels.recall import Likeness, Memory, add_remembered, likeness_of
from multispike.support.arrays import Array


class Draws(NamedTuple):
    """The normal vectors that span the path, beside its start. Each opened one axis."""

    triangle: Array  # their entries from `first_axis` on
    of_points: Array  # for each point, which draw is its ζ; the others are Brownian kicks
    size: int
    first_axis: int
    memory_weight: float  # pN


@kernel
def field(out: Array, queries: Array, likeness: Likeness, memory: Memory, draws: Draws) -> None:
    """out += Σₖ ψₖ(u)·ζₖ + pN·Σₖ aₖ·∇ψₖ(u), where aₖ is the coefficient of u on ζₖ."""
    coefficients = np.zeros((len(queries), padded(draws.size)))
    for k in range(len(queries)):
        for draw in range(min(draws.size, queries.shape[1] - draws.first_axis)):
            coefficients[k, draw] = queries[k, draws.first_axis + draw]
    solve_transposed(draws.triangle, draws.size, coefficients)
    felt, scale = np.zeros(likeness.loads.shape), draws.memory_weight
    for k in range(len(queries)):
        for point in range(memory.size):
            felt[k, point] = scale * memory.degree * coefficients[k, draws.of_points[point]]
    solve_transposed(memory.factor, memory.size, felt)
    for k in range(len(queries)):
        for _ in range(memory.degree - 1):
            for point in range(np.uintp(memory.size)):
                felt[k, point] *= likeness.cosines[k, point]
    add_remembered(out, likeness.loads, memory.responses, memory)
    add_remembered(out, felt, memory.points, memory)


@kernel
def recall_field(out: Array, missed: Array, queries: Array, memory: Memory, draws: Draws) -> float:
    """Write the field of the draws so far into `out`, and return the largest share missed."""
    likeness, worst = likeness_of(queries, memory, missed)
    field(out, queries, likeness, memory, draws)
    return worst
