"""Between a form's coefficients and the entries of a dense tensor.

counts[d, n] is the number of monomials of degree d in n variables. A kernel that takes the slabs
[first, end) writes to no other, so threads can share the slabs out and still give the same bits.
"""

import math

import numpy as np

from multispike.kernels.compiler import allocating_kernel, inline
from multispike.kernels.lanes import LANES, fma, load, prefetch, splat, store, total
from multispike.kernels.linear import Index
from multispike.kernels.monomials import advance, fibre_orderings, first_index
from multispike.support.arrays import Array

_READ_AHEAD = 512  # entries; enough to cover the latency of memory


@inline
def insert(head: Array, length: int, index: int) -> None:
    """Put `index` among the first `length` entries of `head`, which fall."""
    while length > 0 and head[length - 1] < index:
        head[length] = head[length - 1]
        length -= 1
    head[length] = index


@inline
def stretch(head: Array, place: int, counts: Array) -> tuple[int, int, int]:
    """Returns base, low and high. For low ≤ k < high, the monomial that joins k to the sorted
    `head` has k at this `place`, and its rank is base + counts[order − place, k]."""
    order, base = len(head) + 1, 0
    for other in range(order - 1):
        base += counts[order - other - (other >= place), head[other]]
    low = head[place] if place < order - 1 else 0
    return base, low, head[place - 1] if place else counts.shape[1]


@inline
def add_mirrored(entries: Array, at: int, size: int, row: int, pairs: Array) -> float:
    """Add a row of the matrix at `at`, left of the diagonal, to its column in pairs[row % LANES].
    Returns the sum of the squares of both."""
    start, band, whole = at + row * size, row % LANES, row // LANES * LANES
    squares, rest = splat(0.0), pairs[band, row] ** 2
    for k in range(0, size, LANES):  # the processor cannot foresee the next matrix's columns
        prefetch(entries, start + size**2 + k)
    for k in range(0, whole, LANES):
        below, above = load(entries, start + k), load(pairs, band * pairs.shape[1] + k)
        squares = fma(below, below, fma(above, above, squares))
        store(pairs, band * pairs.shape[1] + k, below + above)
    for k in range(whole, row):
        rest += pairs[band, k] ** 2 + entries[start + k] ** 2
        pairs[band, k] += entries[start + k]
    return total(squares) + rest


@allocating_kernel
def fold(
    coefficients: Array,
    squares: Array,
    entries: Array,
    skipped: int,
    counts: Array,
    first: int,
    end: int,
) -> None:
    """Add each entry to its monomial's coefficient, and its square to its slab's `squares`.

    `entries` is a flat run of whole matrices, the last two axes, that follows `skipped` others.
    Adding each to its transpose first leaves a quarter as many scattered writes.
    """
    order, size = len(counts) - 1, counts.shape[1]
    lead, head = np.zeros(order - 1, np.int64), np.zeros(order - 1, np.int64)
    pairs = np.zeros((LANES, size + LANES | LANES))
    for matrix in range(len(entries) // size**2):
        rest, at = skipped + matrix, matrix * size**2
        for place in range(order - 2):
            rest, digit = divmod(rest, size)
            insert(lead, place, digit)
        if lead[0] >= end:
            continue
        top = 0 if lead[0] >= first else first
        for j in range(top, end):
            if j == top or j % LANES == 0:  # a cache line holds the next columns too
                bottom = min(j // LANES * LANES + LANES, end)
                for k in range(Index(bottom)):
                    for column in range(Index(j), Index(bottom)):
                        pairs[column % Index(LANES), k] = entries[Index(at + k * size) + column]
            squares[max(lead[0], j)] += add_mirrored(entries, at, size, j, pairs)
            for place in range(order - 2):
                head[place] = lead[place]
            insert(head, order - 2, j)
            band, next_row = Index(j % LANES), counts[order - 1, j] + j + 1
            for place in range(order - 1):
                base, low, high = stretch(head, place, counts)
                for k in range(Index(low), Index(min(high, j + 1))):
                    target = base + counts[Index(order - place), k]
                    prefetch(coefficients, target + next_row)
                    coefficients[Index(target)] += pairs[band, k]
            base, _, high = stretch(head, order - 1, counts)
            for k in range(Index(high)):
                coefficients[Index(base) + k] += pairs[band, k]


@allocating_kernel
def copy_sorted(
    coefficients: Array, sums: Array, entries: Array, probes: Array, counts: Array, first: int
) -> None:
    """Take the coefficients of a symmetric tensor from the entries whose indices fall.

    `entries` is the flat T[first:end]. The same pass gathers the evidence for the symmetry:
    sums[i] is T[i]'s part of ‖T‖², and of T at the `probes` in turn, with the first two swapped,
    and rotated by one. That swap and that rotation generate every permutation.
    """
    order, size = len(counts) - 1, counts.shape[1]
    head, whole = first_index(order - 1, first), size // LANES * LANES
    for at in range(0, len(entries), size):
        squares = first_dots = last_dots = splat(0.0)
        for k in range(0, whole, LANES):
            prefetch(entries, at + k + _READ_AHEAD)
            part = load(entries, at + k)
            squares = fma(part, part, squares)
            first_dots = fma(part, load(probes, k), first_dots)
            last_dots = fma(part, load(probes, (order - 1) * size + k), last_dots)
        square, rotated, plain = total(squares), total(first_dots), total(last_dots)
        for k in range(whole, size):
            square += entries[at + k] ** 2
            rotated += entries[at + k] * probes[0, k]
            plain += entries[at + k] * probes[order - 1, k]
        swapped, falling = plain, True
        for place in range(order - 1):
            plain *= probes[place, head[place]]
            swapped *= probes[1 - place if place < 2 else place, head[place]]
            rotated *= probes[place + 1, head[place]]
            falling &= place == 0 or head[place] <= head[place - 1]
        for column, value in enumerate((square, plain, swapped, rotated)):
            sums[head[0], column] += value
        if falling:
            base, _, last = stretch(head, order - 1, counts)
            most, fewest = fibre_orderings(head)
            for k in range(Index(last)):
                coefficients[Index(base) + k] = most * entries[Index(at) + k]
            coefficients[base + last] = fewest * entries[at + last]
        place = order - 2
        while place and head[place] == size - 1:
            head[place] = 0
            place -= 1
        head[place] += 1


@allocating_kernel
def residual_powers(
    sums: Array,
    coefficients: Array,
    weights: Array,
    vectors: Array,
    counts: Array,
    first: int,
    end: int,
) -> None:
    """sums[i] gets the second and fourth powers of slab i of T − Σ weights[j]·vectors[j]^⊗p, in
    orthonormal coordinates. `vectors` are padded rows."""
    order, width = len(counts) - 1, vectors.shape[1]
    head, at, left = first_index(order - 1, first), counts[order, first], np.zeros(width)
    while head[0] < end:
        last, (most, fewest) = head[-1], fibre_orderings(head)
        for k in range(Index(last)):
            left[k] = coefficients[Index(at) + k]
        left[last] = coefficients[at + last] * (most / fewest)
        for spike in range(len(weights)):
            factor = -most * weights[spike]
            for index in head:
                factor *= vectors[spike, index]
            for k in range(0, last + 1, LANES):
                store(left, k, fma(splat(factor), load(vectors, spike * width + k), load(left, k)))
        left[last] *= math.sqrt(fewest / most)
        for k in range(last + 1, last // LANES * LANES + LANES):
            left[k] = 0
        seconds = fourths = splat(0.0)
        for k in range(0, last + 1, LANES):
            prefetch(coefficients, at + k + _READ_AHEAD)
            squares = load(left, k) * load(left, k)
            seconds, fourths = squares + seconds, fma(squares, squares, fourths)
        sums[head[0], 0] += total(seconds) / most
        sums[head[0], 1] += total(fourths) / most**2
        at += last + 1
        advance(head)
