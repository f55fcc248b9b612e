"""Gradients from earlier gradients. See `multispike.noise.recall`."""

import math
from typing import NamedTuple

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

_BATCH = 16


class Memory(NamedTuple):
    """The points met so far. Each array may have room to spare."""

    points: Array
    factor: Array  # Cholesky factor of the Gram matrix of the points' powers
    responses: Array  # factor⁻¹ @ gradients
    ends: Array  # point and response k are zero from this entry on, which halves the work
    size: int
    degree: int  # of the powers: p − 1


class Likeness(NamedTuple):
    """How queries relate to the points, as [query, point]."""

    cosines: Array
    powers: Array
    loads: Array  # the query's power along the orthonormalised powers of the points
    missed: Array  # for each query, the squared share of its power outside their span


@kernel
def extend_likeness(likeness: Likeness, queries: Array, memory: Memory, first: int) -> float:
    """Take in the points from `first` on, and return the largest share missed."""
    cosines, powers, loads, missed = likeness
    for block in range(first, memory.size, 4):
        rows = four_rows(block, memory.size)
        length = min(queries.shape[1], memory.ends[rows[3]])
        for k in range(len(queries)):
            dots = four_dots(memory.points, rows, queries, k, length)
            for place in range(4):
                cosines[k, rows[place]] = dots[place]
    for k in range(len(queries)):
        for point in range(np.uintp(first), np.uintp(memory.size)):
            powers[k, point] = cosines[k, point]
        for _ in range(memory.degree - 1):
            for point in range(np.uintp(first), np.uintp(memory.size)):
                powers[k, point] *= cosines[k, point]
    solve_lower(loads, memory.factor, powers, first, memory.size)
    worst = 0.0
    for k in range(len(queries)):
        missed[k] = 1 - squared_norm(loads, k) / power(squared_norm(queries, k), memory.degree)
        worst = max(worst, missed[k])
    return worst


@kernel
def likeness_of(queries: Array, memory: Memory, missed: Array) -> tuple[Likeness, float]:
    """With room for the queries to become points themselves."""
    shape = (len(queries), padded(memory.size + len(queries)))
    likeness = Likeness(np.zeros(shape), np.zeros(shape), np.zeros(shape), missed)
    return likeness, extend_likeness(likeness, queries, memory, 0)


@kernel
def add_remembered(out: Array, weights: Array, vectors: Array, memory: Memory) -> None:
    """out += weights @ vectors, where `vectors` are the points or the responses."""
    for first in range(0, memory.size, _BATCH):
        end = min(first + _BATCH, memory.size)
        add_product(out, weights, vectors, (first, end), (0, memory.ends[end - 1]))


@kernel
def recall(out: Array, missed: Array, queries: Array, memory: Memory) -> float:
    """Write the recalled gradients and the shares that they miss, and return the largest."""
    likeness, worst = likeness_of(queries, memory, missed)
    add_remembered(out, likeness.loads, memory.responses, memory)
    return worst


@kernel
def append_point(queries: Array, which: int, loads: Array, memory: Memory, jitter: float) -> float:
    """Write a query as the next point, extend the Cholesky factor, and return its pivot."""
    count = memory.size
    missed = power(squared_norm(queries, which), memory.degree) - squared_norm(loads, which)
    for k in range(min(queries.shape[1], memory.points.shape[1])):
        memory.points[count, k] = queries[which, k]
    for k in range(count):
        memory.factor[count, k] = loads[which, k]
    memory.factor[count, count] = math.sqrt(max(missed, 0.0) + jitter**2)
    return memory.factor[count, count]
