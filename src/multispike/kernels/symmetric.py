"""Between a form's coefficients and the rows of a dense tensor."""

import math

import numpy as np

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.monomials import advance, fibre_orderings
from multispike.support.arrays import Array


@inline
def positions(head: Array, counts: Array, out: Array) -> None:
    """out[k] is the rank of the monomial that joins k to the sorted `head`.

    counts[d, n] is the number of monomials of degree d in n variables.
    """
    order, end = len(head) + 1, len(out)
    for place in range(order):
        base, first = 0, head[place] if place < order - 1 else 0
        for other in range(order - 1):
            base += counts[order - other - (other >= place), head[other]]
        for k in range(np.uintp(first), np.uintp(end)):
            out[k] = base + counts[order - place, k]
        end = first


@kernel
def fold(coefficients: Array, rows: Array, first_row: int, counts: Array) -> None:
    """Add each entry of some rows of a dense tensor to its monomial's coefficient."""
    dimension, head = rows.shape[1], np.zeros(len(counts) - 2, np.int64)
    targets = np.empty(dimension, np.uintp)
    for row in range(len(rows)):
        rest = first_row + row
        for place in range(len(head)):  # insertion sort of the row's digits
            rest, digit = divmod(rest, dimension)
            while place > 0 and head[place - 1] < digit:
                head[place] = head[place - 1]
                place -= 1
            head[place] = digit
        positions(head, counts, targets)
        for k in range(dimension):
            coefficients[targets[k]] += rows[row, k]


@kernel
def unfold(coefficients: Array, head: Array, counts: Array, rows: Array) -> None:
    """Fill the next rows of the symmetric tensor's unfolding, in orthonormal coordinates."""
    sources = np.empty(rows.shape[1], np.uintp)
    for row in range(len(rows)):
        positions(head, counts, sources)
        scale = 1 / math.sqrt(fibre_orderings(head)[0] * (len(head) + 1))
        for k in range(rows.shape[1]):
            rows[row, k] = scale * coefficients[sources[k]]
        for k in head:  # a repeated index has fewer orderings to share its coefficient
            rows[row, k] += scale * coefficients[sources[k]]
        advance(head)
