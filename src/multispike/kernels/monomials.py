"""The order of monomials, shared by every representation of a form.

A monomial is a non-increasing multi-index, and they run 000, 100, 110, 111, 200, ... Adding a
variable only appends. Monomials that share all but the last index make a *fibre*, and the shared
indices are its *head*; those that share the first index make a *slab*.
"""

import math

import numpy as np
from numba.extending import register_jitable

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.linear import Index
from multispike.support.arrays import Array


def monomial_count(variables: int, degree: int) -> int:
    return math.comb(variables + degree - 1, degree)


@inline
def advance(index: Array) -> None:
    """Step a multi-index to its successor."""
    place = len(index) - 1
    while place > 0 and index[place] == index[place - 1]:
        index[place] = 0
        place -= 1
    index[place] += 1


@kernel
def begin_slab(index: Array, leading: int) -> None:
    for place in range(len(index)):
        index[place] = 0 if place else leading


@register_jitable
def first_index(length: int, leading: int) -> Array:
    """The first multi-index of a slab, for a kernel to advance."""
    index = np.zeros(length, np.int64)
    index[0] = leading
    return index


@inline
def fibre_orderings(head: Array) -> tuple[float, float]:
    """Multinomial coefficients along a fibre: of all entries but the last, and of the last."""
    orderings, repeats = 1.0, 1
    for place in range(1, len(head)):
        repeats = repeats + 1 if head[place] == head[place - 1] else 1
        orderings = orderings * (place + 1) / repeats
    orderings *= len(head) + 1
    return orderings, orderings / (repeats + 1)


@kernel
def weigh_fibres(values: Array, head: Array) -> None:
    at = 0
    while at < len(values):
        most, last = fibre_orderings(head)
        end, weight = at + head[-1], math.sqrt(most)
        for k in range(Index(at), Index(end)):
            values[k] *= weight
        values[end] *= math.sqrt(last)
        at = end + 1
        advance(head)


def weigh(values: Array, degree: int, first: int) -> None:
    """Multiply by the square roots of the multinomial coefficients, from slab `first` on.

    That turns coordinates in the orthonormal basis of symmetric tensors into a form's coefficients.
    """
    weigh_fibres(values, first_index(degree - 1, first))
