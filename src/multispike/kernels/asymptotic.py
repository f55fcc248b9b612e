"""The gradient of asymptotic noise. See `multispike.noise.asymptotic`."""

from typing import NamedTuple

from multispike.kernels.compiler import kernel
from multispike.kernels.lanes import smaller
from multispike.kernels.linear import Index, power, solve_transposed
from multispike.kernels.recall import COSINES, LOADS, Memory, add_remembered
from multispike.support.arrays import Array


class Draws(NamedTuple):
    """The normal vectors that span the path, beside its start. Each opened one axis."""

    triangle: Array  # their entries from `first_axis` on
    of_points: Array  # for each point, which draw is its ζ; the others are Brownian kicks
    size: int
    first_axis: int
    memory_weight: float  # pN


@kernel
def add_field(out: Array, queries: Array, memory: Memory, draws: Draws, zeros: Array) -> None:
    """out += Σₖ ψₖ(u)·ζₖ + pN·Σₖ aₖ·∇ψₖ(u), where aₖ is the coefficient of u on ζₖ.

    The queries must have just been compared with the memory's points. `zeros` is scratch, with two
    rows for each, as wide as the triangle.
    """
    count, size = len(queries), memory.sizes[0]
    add_remembered(out, 1.0, memory.likeness[LOADS], memory.responses[0], memory.ends[0], size)
    coefficients, felt = zeros[:count], zeros[count:]
    for k in range(Index(count)):
        for draw in range(Index(smaller(draws.size, queries.shape[1] - draws.first_axis))):
            coefficients[k, draw] = queries[k, Index(draws.first_axis) + draw]
    solve_transposed(draws.triangle, draws.size, coefficients)
    for k in range(Index(count)):
        for point in range(Index(size)):
            felt[k, point] = coefficients[k, Index(draws.of_points[point])]
    solve_transposed(memory.factor[0], size, felt)
    for k in range(Index(count)):
        for point in range(Index(size)):
            felt[k, point] *= power(memory.likeness[COSINES, k, point], memory.degree - 1)
    scale = draws.memory_weight * memory.degree
    add_remembered(out, scale, felt, memory.points[0], memory.ends[0], size)
