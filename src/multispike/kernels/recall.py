"""Gradients from earlier gradients. See `multispike.noise.recall`."""

import math
from typing import NamedTuple

import numpy as np

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.lanes import LANES, larger, load, smaller, splat, store
from multispike.kernels.linear import (
    Index,
    add_product,
    clear,
    copy_row,
    fill_overlaps,
    power,
    solve_lower,
    squared_norm,
)
from multispike.support.arrays import Array

_BATCH = 16
# The layers of `likeness`, as [query, point]. A load is the part of the query's power along one of
# the points' orthonormalised powers.
COSINES, _POWERS, LOADS, LAYERS = range(4)


class Memory(NamedTuple):
    """The points met so far, in groups that know nothing of each other. There is room to spare.

    With a `window`, each query has a group of its own. Otherwise all share one. A query is *due*
    when the points do not determine its gradient, which the noise must then work out.
    """

    points: Array  # [group, point, axis]
    factor: Array  # for each group, the Cholesky factor of the Gram matrix of its points' powers
    responses: Array  # factor⁻¹ @ gradients
    ends: Array  # a point and its response are zero from this entry on, which halves the work
    sizes: Array
    likeness: Array  # of the last queries
    due: Array  # the queries to explore, at unit length
    groups: Array  # of those
    window: int  # the most points that `remember` keeps in a group
    degree: int  # of the powers: p − 1
    jitter: float
    tolerance: float  # on the squared share of a query's power that lies outside the points' span
    soon: float  # once one query is due, so is any that misses more than this

    @classmethod
    def without_room(
        cls, window: int, degree: int, jitter: float, tolerance: float, soon: float
    ) -> "Memory":
        cube, square, none = np.zeros((0, 0, 0)), np.zeros((0, 0)), np.zeros(0, np.int64)
        stores = cube, cube, cube, np.zeros((0, 0), np.int64), none, cube, square, none
        return cls(*stores, window, degree, jitter, tolerance, soon)


@kernel
def compare(
    queries: Array, rows: tuple[int, int], memory: Memory, group: int, first: int, end: int
) -> None:
    """Extend the likeness of some rows of `queries` to the group's points from `first` to `end`."""
    mine, points = queries[rows[0] : rows[1]], memory.points[group]
    cosines = memory.likeness[COSINES, rows[0] : rows[1]]
    powers = memory.likeness[_POWERS, rows[0] : rows[1]]
    loads = memory.likeness[LOADS, rows[0] : rows[1]]
    if first == 0:
        clear(loads)
    for batch in range(first, end, _BATCH):
        last = smaller(batch + _BATCH, end)
        fill_overlaps(cosines, mine, points, batch, last, memory.ends[group, last - 1])
    for k in range(Index(len(mine))):
        for point in range(Index(first), Index(end)):
            powers[k, point] = power(cosines[k, point], memory.degree)
    solve_lower(loads, memory.factor[group], powers, first, end)


@kernel
def unexplained(queries: Array, row: int, memory: Memory) -> tuple[float, float]:
    """For a query just compared, its power's squared length outside the span, and in all."""
    whole = power(squared_norm(queries, row), memory.degree)
    return whole - squared_norm(memory.likeness[LOADS], row), whole


@kernel
def add_remembered(
    out: Array, scale: float, weights: Array, vectors: Array, ends: Array, count: int
) -> None:
    """out += scale·weights @ vectors[:count], where `vectors` are a group's points or responses."""
    for first in range(0, count, _BATCH):
        end = smaller(first + _BATCH, count)
        add_product(out, scale, weights, vectors, (first, end), (0, ends[end - 1]))


@inline
def share_of(group: int, queries: Array, memory: Memory) -> tuple[int, int]:
    if memory.window:
        return smaller(group, len(queries)), smaller(group + 1, len(queries))
    return 0, len(queries)


@kernel
def recall(out: Array, queries: Array, memory: Memory, most: float) -> int:
    """Write the gradients, or if any misses a squared share above `most`, say how many are due."""
    count, known = 0, True
    for group in range(len(memory.sizes)):
        rows = share_of(group, queries, memory)
        compare(queries, rows, memory, group, 0, memory.sizes[group])
        for row in range(rows[0], rows[1]):
            outside, whole = unexplained(queries, row, memory)
            known = known and not outside > most * whole
            if outside > memory.soon * whole:
                copy_row(memory.due, count, queries, row, 1 / math.sqrt(squared_norm(queries, row)))
                memory.groups[count] = group
                count += 1
    if not known:
        return count
    clear(out)
    for group in range(len(memory.sizes)):
        (first, end), size = share_of(group, queries, memory), memory.sizes[group]
        loads, responses = memory.likeness[LOADS, first:end], memory.responses[group]
        add_remembered(out[first:end], 1.0, loads, responses, memory.ends[group], size)
    return 0


@kernel
def add_points(memory: Memory, group: int, points: Array, width: int, least: float) -> int:
    """Append in turn each point that misses more than `least`, and return the group's new size.

    They and their responses, which the caller writes, must be zero from entry `width` on.
    """
    compare(points, (0, len(points)), memory, group, 0, memory.sizes[group])
    return add_compared(memory, group, points, width, least)


@kernel
def add_compared(memory: Memory, group: int, points: Array, width: int, least: float) -> int:
    """`add_points`, for points that have just been compared with the whole group."""
    rows, size = (0, len(points)), memory.sizes[group]
    for row in range(len(points)):
        outside, whole = unexplained(points, row, memory)
        if outside > least * whole:
            copy_row(memory.points[group], size, points, row, 1.0)
            copy_row(memory.factor[group], size, memory.likeness[LOADS], row, 1.0)
            pivot = math.sqrt(larger(0.0, outside) + memory.jitter * memory.jitter)
            memory.factor[group, size, size], memory.ends[group, size] = pivot, width
            compare(points, rows, memory, group, size, size + 1)
            size += 1
    memory.sizes[group] = size
    return size


@kernel
def forget_oldest(memory: Memory, group: int) -> None:
    """Rotate the first column of the factor into the others, and the responses with it."""
    points, factor, responses = memory.points[group], memory.factor[group], memory.responses[group]
    size = memory.sizes[group] = memory.sizes[group] - 1
    # Each round finishes one column and response, and carries what is left on to the next.
    for new in range(Index(size)):
        old = new + Index(1)
        pivot = math.sqrt(factor[old, old] * factor[old, old] + factor[old, new] * factor[old, new])
        cosine, sine = factor[old, old] / pivot, factor[old, new] / pivot
        for row in range(old, Index(size + 1)):
            carried, next_one = factor[row, new], factor[row, old]
            factor[row - Index(1), new] = cosine * next_one + sine * carried
            factor[row, old] = cosine * carried - sine * next_one
        end = memory.ends[group, new] = memory.ends[group, old]
        for k in range(0, end, LANES):
            carried_lanes, next_lanes = load(responses, (new, k)), load(responses, (old, k))
            store(responses, (new, k), splat(cosine) * next_lanes + splat(sine) * carried_lanes)
            store(responses, (old, k), splat(cosine) * carried_lanes - splat(sine) * next_lanes)
            store(points, (new, k), load(points, (old, k)))


@kernel
def remember(memory: Memory, groups: Array, points: Array, gradients: Array, width: int) -> None:
    """Add true gradients. A recalled one would not do: small pivots would magnify its error."""
    for row in range(len(points)):
        group = groups[row]
        if 0 < memory.window == memory.sizes[group]:
            forget_oldest(memory, group)
        new = add_points(memory, group, points[row : row + 1], width, -math.inf) - 1
        responses, weights = memory.responses[group], memory.factor[group, new : new + 1]
        copy_row(responses, new, gradients, row, 1.0)
        add_remembered(responses[new : new + 1], -1.0, weights, responses, memory.ends[group], new)
        copy_row(responses, new, responses, new, 1 / weights[0, new])
