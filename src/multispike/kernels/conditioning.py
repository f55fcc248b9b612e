"""Condition a Gaussian form on its values at known points, without storing their tensor powers."""

import math
from typing import NamedTuple

import numpy as np

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.linear import add_product, padded, solve_lower, solve_transposed
from multispike.kernels.monomials import advance, fibre_orderings
from multispike.support.arrays import Array

_FIBRES = 4  # per product: what `add_product` takes at once


class Shape(NamedTuple):
    size: int  # the form's number of coefficients
    degree: int
    variables: int


class Points(NamedTuple):
    as_rows: Array
    as_columns: Array
    first_users: Array  # for each variable, the first point that involves it


@inline
def gather_fibres(
    head: Array,
    variables: int,
    transposed: Array,
    first: int,
    count: int,
    products: Array,
    shapes: Array,
) -> int:
    """Step over the next few fibres, and return the length of the longest.

    Row b of `products` gets the value of head b at points [first, count). Row b of `shapes` gets
    the fibre's length (0 past the end) and the weights of its ordinary and last entries.
    """
    longest = 0
    for fibre in range(_FIBRES):
        shapes[fibre, 0] = 0
        if len(head) == 0:  # a linear form is a single fibre
            if fibre == 0:
                shapes[0, 0], shapes[0, 1], shapes[0, 2], longest = variables, 1, 1, variables
                for k in range(count):
                    products[0, k] = 1
        elif head[0] < variables:
            most, last = fibre_orderings(head)
            shapes[fibre, 0], longest = head[-1] + 1, max(longest, head[-1] + 1)
            shapes[fibre, 1], shapes[fibre, 2] = math.sqrt(most), math.sqrt(last)
            for k in range(np.uintp(first), np.uintp(count)):
                products[fibre, k] = transposed[head[0], k]
            for place in range(1, len(head)):
                variable = head[place]
                for k in range(np.uintp(first), np.uintp(count)):
                    products[fibre, k] *= transposed[variable, k]
            advance(head)
    return longest


@kernel
def sweep(form: Array, shape: Shape, known: Points, values: Array, adjoint: bool) -> None:
    """values += Φ @ form, or form += Φ.T @ values, where row k of Φ is the power of point k."""
    (size, degree, variables), (points, transposed, first_users), count = shape, known, len(values)
    head, at = np.zeros(degree - 1, np.int64), 0
    entries, shapes = np.zeros((_FIBRES, padded(variables))), np.zeros((_FIBRES, 3))
    products, partial = np.zeros((_FIBRES, padded(count))), np.zeros((_FIBRES, padded(count)))
    while at < size:
        first = first_users[head[0]] if degree > 1 else 0
        longest = gather_fibres(head, variables, transposed, first, count, products, shapes)
        for fibre in range(_FIBRES):
            for k in range(padded(longest)):
                entries[fibre, k] = 0
        if adjoint:
            for fibre in range(_FIBRES):
                for k in range(np.uintp(first), np.uintp(count)):
                    products[fibre, k] *= values[k]
            add_product(entries, products, points, (first, count), (0, longest))
        for fibre in range(_FIBRES):
            length, weight = int(shapes[fibre, 0]), shapes[fibre, 1]
            if length == 0:
                break
            last, start = length - 1, np.uintp(at)
            if adjoint:
                for k in range(np.uintp(last)):
                    form[start + k] += weight * entries[fibre, k]
                form[at + last] += shapes[fibre, 2] * entries[fibre, last]
            else:
                for k in range(np.uintp(last)):
                    entries[fibre, k] = weight * form[start + k]
                entries[fibre, last] = shapes[fibre, 2] * form[at + last]
            at += length
        if not adjoint:
            add_product(partial, entries, transposed, (0, longest), (first, count))
            for fibre in range(_FIBRES):
                for k in range(np.uintp(first), np.uintp(count)):
                    values[k] += products[fibre, k] * partial[fibre, k]
                    partial[fibre, k] = 0


@kernel
def condition(
    form: Array, shape: Shape, points: Points, factor: Array, known: Array, errors: Array
) -> None:
    """Turn the standard normal `form` into a draw given factor⁻¹(Φ @ form + error) = known.

    This is Matheron's rule. `errors` is a fresh draw of the observation errors, and is overwritten.
    """
    count = len(errors)
    for adjoint in (False, True):
        sweep(form, shape, points, errors, adjoint)
        if not adjoint:
            gap = np.zeros((1, padded(count)))
            solve_lower(gap, factor, errors.reshape(1, count), 0, count)
            for k in range(count):
                gap[0, k] = known[k] - gap[0, k]
            solve_transposed(factor, count, gap)
            for k in range(count):
                errors[k] = gap[0, k]
