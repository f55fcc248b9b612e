"""Small dense products, four vectors at a time. Vectors are rows, zero-padded to whole lanes."""

import math

import numpy as np

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.lanes import LANES, fma, load, splat, store, total
from multispike.support.arrays import Array

_STREAMS = 16  # rows read side by side; hardware prefetchers follow about this many


@inline
def padded(length: int) -> int:
    return (length + LANES - 1) // LANES * LANES


@inline
def power(base: float, exponent: int) -> float:
    result = 1.0
    for _ in range(exponent):
        result *= base
    return result


@inline
def four_rows(first: int, count: int) -> tuple[int, int, int, int]:
    """Rows from `first` on. The last repeats as needed, which spares a loop for the remainder."""
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@inline
def four_dots(
    vectors: Array, rows: tuple[int, int, int, int], other: Array, row: int, length: int
) -> tuple[float, float, float, float]:
    width, start = vectors.shape[1], row * other.shape[1]
    a = b = c = d = splat(0.0)
    for k in range(0, length, LANES):
        shared = load(other, start + k)
        a = fma(load(vectors, rows[0] * width + k), shared, a)
        b = fma(load(vectors, rows[1] * width + k), shared, b)
        c = fma(load(vectors, rows[2] * width + k), shared, c)
        d = fma(load(vectors, rows[3] * width + k), shared, d)
    return total(a), total(b), total(c), total(d)


@kernel
def squared_norm(vectors: Array, row: int) -> float:
    return four_dots(vectors, (row, row, row, row), vectors, row, vectors.shape[1])[0]


@kernel
def overlaps(vectors: Array, others: Array, count: int) -> Array:
    """vectors @ others[:count].T, padded. Entries beyond the narrower array count as zero."""
    result = np.zeros((len(vectors), padded(count)))
    length = min(vectors.shape[1], others.shape[1])
    for k in range(count):
        for first in range(0, len(vectors), 4):
            a, b, c, d = rows = four_rows(first, len(vectors))
            dots = four_dots(vectors, rows, others, k, length)
            result[a, k], result[b, k], result[c, k], result[d, k] = dots
    return result


@kernel
def add_product(
    out: Array, weights: Array, vectors: Array, inner: tuple[int, int], span: tuple[int, int]
) -> None:
    """out[:, span] += weights[:, inner] @ vectors[inner, span], with `span` widened to lanes."""
    width, stride = out.shape[1], vectors.shape[1]
    for block in range(inner[0], inner[1], _STREAMS):
        for first in range(0, len(out), 4):
            i, j, k, m = four_rows(first, len(out))
            for at in range(span[0] // LANES * LANES, span[1], LANES):
                a, b = load(out, i * width + at), load(out, j * width + at)
                c, d = load(out, k * width + at), load(out, m * width + at)
                for row in range(np.uintp(block), np.uintp(min(block + _STREAMS, inner[1]))):
                    shared = load(vectors, np.intp(row) * stride + at)
                    a = fma(splat(weights[i, row]), shared, a)
                    b = fma(splat(weights[j, row]), shared, b)
                    c = fma(splat(weights[k, row]), shared, c)
                    d = fma(splat(weights[m, row]), shared, d)
                store(out, i * width + at, a)
                store(out, j * width + at, b)
                store(out, k * width + at, c)
                store(out, m * width + at, d)


@kernel
def combinations(weights: Array, vectors: Array, count: int, length: int) -> Array:
    """weights[:, :count] @ vectors[:count, :length], padded."""
    result = np.zeros((len(weights), padded(length)))
    add_product(result, weights, vectors, (0, min(count, weights.shape[1])), (0, length))
    return result


@kernel
def project_off(vectors: Array, frame: Array, first: int, end: int) -> None:
    """Remove from each vector its part along the orthonormal rows frame[first:end]."""
    along = overlaps(vectors, frame[first:end], end - first)
    for row in range(len(along)):
        for k in range(end - first):
            along[row, k] = -along[row, k]
    length = min(vectors.shape[1], frame.shape[1])
    add_product(vectors, along, frame[first:end], (0, end - first), (0, length))


@kernel
def extend_frame(frame: Array, size: int, most: int, vectors: Array, tolerance: float) -> int:
    """Append what each vector has beyond `tolerance` outside frame[:size]; return the new size.

    This is block Gram–Schmidt, done twice because most of each vector cancels.
    """
    length, count = vectors.shape[1], len(vectors)
    for row in range(count):
        for k in range(length):
            frame[size + row, k] = vectors[row, k]
    for smallest in (tolerance, 0.5):
        project_off(frame[size : size + count], frame, 0, size)
        end = size
        for row in range(size, size + count):
            project_off(frame[row : row + 1], frame, size, end)
            norm = math.sqrt(squared_norm(frame, row))
            keep = norm > smallest and end < most
            for k in range(frame.shape[1]):
                entry, frame[row, k] = frame[row, k], 0.0
                if keep:
                    frame[end, k] = entry / norm
            end += keep
        count = end - size
    return size + count


@kernel
def solve_lower(factor: Array, count: int, targets: Array) -> Array:
    """Solve factor[:count, :count] @ x = b for each row b of `targets`."""
    solution = np.zeros((len(targets), padded(count)))
    for k in range(count):
        scale = 1 / factor[k, k]
        for first in range(0, len(targets), 4):
            rows = four_rows(first, len(targets))
            known = four_dots(solution, rows, factor, k, k)
            for which in range(4):
                solution[rows[which], k] = (targets[rows[which], k] - known[which]) * scale
    return solution


@kernel
def solve_transposed(factor: Array, count: int, target: Array) -> None:
    """Overwrite `target` with the x that solves factor[:count, :count].T @ x = target."""
    for k in range(count - 1, -1, -1):
        target[k] = solved = target[k] / factor[k, k]
        for i in range(k):
            target[i] -= solved * factor[k, i]


@kernel
def reflect(vectors: Array, mirrors: Array, sequence: Array) -> None:
    """Reflect each vector across the planes normal to these unit rows of `mirrors`, in turn."""
    for k in sequence:
        along = overlaps(vectors, mirrors[k : k + 1], 1)
        for row in range(len(along)):
            along[row, 0] *= -2
        add_product(vectors, along, mirrors[k : k + 1], (0, 1), (0, mirrors.shape[1]))
