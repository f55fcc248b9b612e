"""The discrete step U ← polar(U + P(ηF + kick)), alone and in chains that need no tensor."""

import math
from typing import NamedTuple

import numpy as np

from multispike.kernels.compiler import allocating_kernel, inline
from multispike.kernels.geometry import (
    Terms,
    correlation,
    fill_force,
    fill_mixed,
    fill_symmetric,
    retract,
    strength,
)
from multispike.kernels.linear import Index, cholesky
from multispike.support.arrays import Array

_VISIBLE_MOVE = 0.05  # a chain pauses when a correlation has moved this far, so plots show it


class Rule(NamedTuple):
    length: float  # η; infinite for power iteration, which is U ← polar(F)
    kick: float  # √(2Tη/N), which multiplies a standard normal matrix
    fresh: bool  # whether each step has a tensor of its own
    dimension: int


@inline
def move(
    columns: Array,
    gradient: Array,
    kicks: Array,
    terms: Terms,
    rule: Rule,
    force: Array,
    small: Array,
) -> bool:
    """Take one step in place; false if it has no nearest point. The last two are scratch."""
    fill_force(force, columns, gradient, terms)
    if rule.length < math.inf:
        for j in range(len(columns)):
            for axis in range(Index(force.shape[1])):
                force[j, axis] = rule.length * force[j, axis] + rule.kick * kicks[j, axis]
        fill_symmetric(small, columns, force, -1.0)
        for j in range(len(columns)):
            small[j, j] += 1
        fill_mixed(force, force, small, columns)
    return retract(columns, force, small)


@allocating_kernel
def step(columns: Array, gradient: Array, kicks: Array, terms: Terms, rule: Rule) -> bool:
    force, small = np.empty(columns.shape), np.empty((len(columns), len(columns)))
    return move(columns, gradient, kicks, terms, rule, force, small)


@inline
def fill_normal(
    out: Array, used: int, dimension: int, scale: float, rng: np.random.Generator
) -> None:
    """Normal rows in N dimensions. Off the `used` axes, each row opens one more (Bartlett)."""
    for j in range(len(out)):
        known = min(used + j, dimension)
        for axis in range(known):
            out[j, axis] = scale * rng.standard_normal()
        if known < dimension:
            out[j, known] = scale * math.sqrt(rng.chisquare(dimension - known))


@inline
def symmetrise(gradient: Array, columns: Array, small: Array, other: Array) -> None:
    """At order 2 the gradients share one symmetric matrix, so uⱼ·∇f(uₖ) = uₖ·∇f(uⱼ)."""
    fill_symmetric(small, columns, gradient, math.sqrt(2))
    for j in range(len(columns)):
        for k in range(len(columns)):
            other[j, k] = small[j, k]
            for axis in range(columns.shape[1]):
                other[j, k] -= gradient[j, axis] * columns[k, axis]
    fill_mixed(gradient, gradient, other, columns)


@allocating_kernel
def chain(
    columns: Array,
    terms: Terms,
    rule: Rule,
    most: int,
    threshold: float,
    rng: np.random.Generator,
) -> int:
    """Take up to `most` steps in place, and return how many, or 0 if one failed.

    It pauses when a correlation crosses the threshold. The law of a random step is invariant under
    rotations that fix the spikes, so after each one the estimators are turned back onto r + k axes.
    """
    rank, size = terms.couplings.shape
    used, random = rank + size, rule.fresh or rule.kick > 0
    draws, nothing = np.zeros(columns.shape), np.zeros((size, 0))
    force, small, other = np.empty(columns.shape), np.empty((size, size)), np.empty((size, size))
    gradient, before = draws if rule.fresh else nothing, np.empty((rank, size))
    for i in range(rank):
        for j in range(size):
            before[i, j] = strength(correlation(columns, terms, i, j), terms.order)
    for done in range(1, most + 1):
        if random:
            scale = math.sqrt(terms.order) if rule.fresh else 1.0
            fill_normal(draws, used, rule.dimension, scale, rng)
        if rule.fresh and terms.order == 2:
            symmetrise(draws, columns, small, other)
        if not move(columns, gradient, draws, terms, rule, force, small):
            return 0
        if random and used < rule.dimension:
            for j in range(size):
                for k in range(j + 1):
                    left = 1.0 * (j == k)
                    for axis in range(rank):
                        left -= columns[j, axis] * columns[k, axis]
                    small[j, k] = left
            cholesky(small, columns, rank)
        for i in range(rank):
            for j in range(size):
                now = strength(correlation(columns, terms, i, j), terms.order)
                crossed = (now >= threshold) != (before[i, j] >= threshold)
                if crossed or abs(now - before[i, j]) > _VISIBLE_MOVE:
                    return done
    return most
