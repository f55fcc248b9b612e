"""Condition a Gaussian form on its values at known points, without storing their tensor powers."""

import math
from typing import NamedTuple

import numpy as np

from multispike.kernels.compiler import kernel
from multispike.kernels.lanes import LANES, fma, larger, load, splat, store
from multispike.kernels.linear import (
    Index,
    add_product,
    clear,
    fill_overlaps,
    solve_lower,
    solve_transposed,
)
from multispike.kernels.monomials import advance, begin_slab, fibre_orderings
from multispike.kernels.recall import Memory
from multispike.kernels.rows import aligned_zeros
from multispike.support.arrays import Array

_FIBRES = 4  # per product: what `add_product` takes at once


class FibrePlan(NamedTuple):
    """What a pass over a form's fibres needs, beside the points themselves."""

    transposed: Array  # the points, as [variable, point]
    first_users: Array  # for each variable, the first point that involves it
    head: Array  # scratch from here on
    lengths: Array
    weights: Array  # for each fibre, of its ordinary entries and of its last
    entries: Array
    products: Array  # the heads' values at the points, and below them the fibres' own values
    rows: Array  # with an entry for each point

    @classmethod
    def of(cls, known: Memory, first_users: Array) -> "FibrePlan":
        """For as many points and variables as the memory has room for."""
        points, size = known.points[0], known.points.shape[2]
        transposed = aligned_zeros(size, known.factor.shape[2])
        transposed[:, : known.sizes[0]] = points[: known.sizes[0]].T
        first_users = np.concatenate((first_users, np.zeros(size - len(first_users), np.int64)))
        integers = np.zeros(known.degree, np.int64), np.zeros(_FIBRES, np.int64)
        small = np.zeros((_FIBRES, 2)), aligned_zeros(_FIBRES, size)
        long = aligned_zeros(2 * _FIBRES + 3, transposed.shape[1])
        return cls(transposed, first_users, *integers, *small, long[3:], long[:3])


@kernel
def gather_fibres(plan: FibrePlan, head: Array, variables: int, first: int, count: int) -> int:
    """Step over the next few fibres, and return the length of the longest.

    Each gets its length, 0 past the end, its weights, and rows[0] times its head's values.
    """
    longest = 0
    for fibre in range(_FIBRES):
        length, most, last = 0, 1.0, 1.0
        if len(head) == 0:  # a linear form is a single fibre
            length = variables if fibre == 0 else 0
        elif head[0] < variables:
            length, (most, last) = head[-1] + 1, fibre_orderings(head)
        plan.lengths[fibre], longest = length, larger(longest, length)
        plan.weights[fibre, 0], plan.weights[fibre, 1] = math.sqrt(most), math.sqrt(last)
        for k in range(first, count if length else 0, LANES):
            product = load(plan.rows, k)
            for place in range(Index(len(head))):
                product = product * load(plan.transposed, (head[place], k))
            store(plan.products, (fibre, k), product)
        if length and len(head):
            advance(head)
    return longest


@kernel
def apply_powers(
    form: Array, variables: int, known: Memory, plan: FibrePlan, adjoint: bool
) -> None:
    """rows[1] += Φ @ form, or form += Φ.T @ rows[0], where row k of Φ is the power of point k.

    For the first, rows[0] must be ones.
    """
    entries, products, partial = plan.entries, plan.products[:_FIBRES], plan.products[_FIBRES:]
    points, count, rows, head, at = known.points[0], known.sizes[0], plan.rows, plan.head[1:], 0
    begin_slab(head, 0)
    while head[0] < variables if len(head) else at == 0:
        first = plan.first_users[head[0]] // LANES * LANES if len(head) else 0
        longest = gather_fibres(plan, head, variables, first, count)
        clear(entries)
        if adjoint:
            add_product(entries, 1.0, products, points, (first, count), (0, longest))
        for fibre in range(Index(_FIBRES)):
            length, start = Index(plan.lengths[fibre]), Index(at)
            for k in range(length):
                weight = plan.weights[fibre, Index(k + Index(1) == length)]
                if adjoint:
                    form[start + k] += weight * entries[fibre, k]
                else:
                    entries[fibre, k] = weight * form[start + k]
            at += plan.lengths[fibre]
        if not adjoint:
            add_product(partial, 1.0, entries, plan.transposed, (0, longest), (first, count))
            for k in range(first, count, LANES):
                values = load(rows, (1, k))
                for fibre in range(_FIBRES):
                    values = fma(load(products, (fibre, k)), load(partial, (fibre, k)), values)
                    store(partial, (fibre, k), splat(0.0))
                store(rows, (1, k), values)


@kernel
def condition(
    form: Array, errors: Array, variables: int, direction: Array, known: Memory, plan: FibrePlan
) -> None:
    """Turn the start of the standard normal `form` into a draw of the row of G along `direction`.

    That is a draw given factor⁻¹(Φ @ form + error) = responses @ direction, by Matheron's rule.
    `errors` is a standard normal draw for each point.
    """
    count, factor, rows = known.sizes[0], known.factor[0], plan.rows
    clear(rows)
    for k in range(Index(count)):
        rows[0, k], rows[1, k] = 1.0, known.jitter * errors[k]
    apply_powers(form, variables, known, plan, False)
    solve_lower(rows[2:], factor, rows[1:2], 0, count)
    fill_overlaps(rows, direction, known.responses[0], 0, count, known.ends[0, count - 1])
    for k in range(0, count, LANES):
        store(rows, k, load(rows, k) - load(rows, (2, k)))
    solve_transposed(factor, count, rows[:1])
    apply_powers(form, variables, known, plan, True)
