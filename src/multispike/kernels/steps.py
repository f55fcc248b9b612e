"""The discrete step U ← polar(U + P(ηF + kick)), in its parts and in loops."""

import math
from typing import NamedTuple

import numpy as np

from multispike.kernels.compiler import Fields, allocating_kernel, inline, kernel
from multispike.kernels.geometry import (
    Terms,
    correlation,
    fill_force,
    fill_mixed,
    fill_symmetric,
    note_sides,
    retract,
    strength,
)
from multispike.kernels.lanes import larger
from multispike.kernels.linear import Index, dot, reflect
from multispike.kernels.monomials import begin_slab
from multispike.kernels.packed import form_gradient
from multispike.kernels.recall import Memory, recall
from multispike.kernels.recording import measure
from multispike.support.arrays import Array

_UNDERFLOW = 1e-290
_VISIBLE_MOVE = 0.05  # a chain pauses when a correlation has moved this far, so plots show it


class Rule(NamedTuple):
    length: float  # η
    kick: float  # √(2Tη/N), which multiplies a standard normal matrix
    fresh: bool  # whether each step has a tensor of its own
    dimension: int


class SmallTensor(NamedTuple):
    """A packed form, with the reflections between its coordinates and those of the path."""

    entries: Array
    variables: int
    scale: float
    mirrors: Array
    signs: Array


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
    for j in range(len(columns)):
        for axis in range(Index(force.shape[1])):
            force[j, axis] = rule.length * force[j, axis] + rule.kick * kicks[j, axis]
    fill_symmetric(small, columns, force, -1.0)
    for j in range(len(columns)):
        small[j, j] += 1
    fill_mixed(force, force, small, columns)
    return retract(columns, force, small)


@allocating_kernel
def force_at(columns: Array, gradient: Array, terms_fields: Fields) -> Array:
    force = np.empty(columns.shape)
    fill_force(force, columns, gradient, Terms(*terms_fields))
    return force


@allocating_kernel
def project(vectors: Array, columns: Array) -> None:
    small = np.empty((len(columns), len(columns)))
    fill_symmetric(small, columns, vectors, -1.0)
    fill_mixed(vectors, vectors, small, columns)


@allocating_kernel
def nearest(rows: Array) -> bool:
    return retract(rows, rows.copy(), np.empty((len(rows), len(rows))))


@kernel
def constraint_error(columns: Array) -> float:
    """Σ |UᵀU − I|, which is NaN if any entry is."""
    error = 0.0
    for j in range(len(columns)):
        for k in range(j + 1):
            error += abs(dot(columns, j, columns, k) - (j == k))
    return error


@allocating_kernel
def descend_by_recall(
    columns: Array,
    gradient: Array,
    terms_fields: Fields,
    rule_fields: Fields,
    trail: Array,
    threshold: float,
    memory_fields: Fields,
) -> tuple[int, float, bool]:
    """Take a step in place for each entry of `trail`, unless a correlation crosses the threshold or
    recall fails first. All but the last are measured into it.

    Returns how many, or 0 if one failed, their constraint error, and whether `gradient` is that of
    the last point.
    """
    terms, rule, memory = Terms(*terms_fields), Rule(*rule_fields), Memory(*memory_fields)
    force, small = np.empty(columns.shape), np.empty((len(columns), len(columns)))
    above = np.zeros(terms.couplings.shape, np.bool_)
    note_sides(above, columns, terms, threshold)
    error = 0.0
    for done in range(len(trail)):
        if not move(columns, gradient, columns, terms, rule, force, small):
            return 0, error, False
        known = recall(gradient, columns, memory, memory.tolerance) == 0
        if note_sides(above, columns, terms, threshold) or not known:
            return done + 1, error, known
        error = larger(error, measure(trail[done], columns, gradient, terms))
    return len(trail), error, True


@allocating_kernel
def descend_on_tensor(
    columns: Array,
    gradient: Array,
    terms_fields: Fields,
    rule_fields: Fields,
    trail: Array,
    threshold: float,
    tensor_fields: Fields,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """The same with a pass over the tensor, and a kick, for every step."""
    terms, rule, tensor = Terms(*terms_fields), Rule(*rule_fields), SmallTensor(*tensor_fields)
    size, width = columns.shape
    force, small, kicks = np.empty((size, width)), np.empty((size, size)), np.zeros((size, width))
    rounded, lead = (
        np.empty((2 * size, width), np.float32),
        np.empty(max(terms.order - 2, 1), np.int64),
    )
    forwards, along = np.arange(len(tensor.mirrors)), np.empty((size, 1))
    backwards, above = len(forwards) - 1 - forwards, np.zeros(terms.couplings.shape, np.bool_)
    note_sides(above, columns, terms, threshold)
    error = 0.0
    for done in range(len(trail)):
        if rule.kick > 0:
            fill_normal(kicks, rule.dimension, rule.dimension, 1.0, rng)
        if not move(columns, gradient, kicks, terms, rule, force, small):
            return 0, error
        _multiply(force, columns, tensor.signs, 1.0)
        reflect(force, tensor.mirrors, backwards, along)
        begin_slab(lead, 0)
        form_gradient(
            gradient, force, tensor.entries, 0, terms.order, lead, tensor.variables, rounded
        )
        reflect(gradient, tensor.mirrors, forwards, along)
        _multiply(gradient, gradient, tensor.signs, tensor.scale)
        if note_sides(above, columns, terms, threshold):
            return done + 1, error
        error = larger(error, measure(trail[done], columns, gradient, terms))
    return len(trail), error


@inline
def _multiply(out: Array, rows: Array, signs: Array, scale: float) -> None:
    for j in range(len(rows)):
        for axis in range(Index(len(signs))):
            out[j, axis] = scale * (rows[j, axis] * signs[axis])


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


@inline
def turn_back(columns: Array, rank: int) -> None:
    """Reflect the axes beyond the spikes until estimator j has only j + 1 of them (Householder).

    A Cholesky factor of I − mᵀm would lose the digits of an estimator that is close to a spike.
    """
    size = len(columns)
    end = Index(rank + 2 * size)
    for j in range(Index(size)):
        first, square = Index(rank + j), 0.0
        for axis in range(first, end):
            square += columns[j, axis] * columns[j, axis]
        length = math.copysign(math.sqrt(square), columns[j, first])
        columns[j, first] += length
        scale = 1 / (length * columns[j, first]) if square > _UNDERFLOW else 0.0
        for k in range(j + Index(1), Index(size)):
            along = 0.0
            for axis in range(first, end):
                along += columns[j, axis] * columns[k, axis]
            along *= scale
            for axis in range(first, end):
                columns[k, axis] -= along * columns[j, axis]
        for axis in range(first, end):
            columns[j, axis] = 0
        columns[j, first] = -length


@allocating_kernel
def chain(
    columns: Array,
    terms_fields: Fields,
    rule_fields: Fields,
    most: int,
    threshold: float,
    rng: np.random.Generator,
) -> int:
    """Take up to `most` steps in place, and return how many, or 0 if one failed.

    It pauses when a correlation crosses the threshold. The law of a random step is invariant under
    rotations that fix the spikes, so after each one the estimators are turned back onto r + k axes.
    """
    terms, rule = Terms(*terms_fields), Rule(*rule_fields)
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
            turn_back(columns, rank)
        for i in range(rank):
            for j in range(size):
                now = strength(correlation(columns, terms, i, j), terms.order)
                crossed = (now >= threshold) != (before[i, j] >= threshold)
                if crossed or abs(now - before[i, j]) > _VISIBLE_MOVE:
                    return done
    return most
