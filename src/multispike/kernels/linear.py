"""Small dense products. Vectors are rows, zero-padded to whole lanes, and others are refused."""

import math

import numpy as np

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.lanes import LANES, fma, load, splat, store, total
from multispike.support.arrays import Array

DEPENDENT = 1e-7  # a unit vector this near a span is in it, as far as its Gram matrix can tell
_STREAMS = 16  # rows read side by side; hardware prefetchers follow about this many


@inline
def padded(length: int) -> int:
    return (length + LANES - 1) // LANES * LANES


@inline
def width_of(rows: Array) -> int:
    """The length of the rows. Lanes are read unchecked, so every kernel asks for it this way."""
    if rows.shape[1] % LANES:
        raise ValueError("kernels need rows padded to whole lanes: pass them through `widened`")
    return rows.shape[1]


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
    """Four rows of `vectors` against one of `other`, over `length` entries widened to lanes."""
    width, start = width_of(vectors), row * width_of(other)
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
def fill_overlaps(out: Array, vectors: Array, others: Array, first: int, end: int) -> None:
    """out[:, first:end] = vectors @ others[first:end].T. Missing entries count as zero."""
    length = min(vectors.shape[1], others.shape[1])
    for block in range(first, end, 4):
        a, b, c, d = rows = four_rows(block, end)
        for k in range(len(vectors)):
            out[k, a], out[k, b], out[k, c], out[k, d] = four_dots(others, rows, vectors, k, length)


@kernel
def overlaps(vectors: Array, others: Array, count: int) -> Array:
    """vectors @ others[:count].T, padded."""
    result = np.zeros((len(vectors), padded(count)))
    fill_overlaps(result, vectors, others, 0, count)
    return result


@kernel
def add_product(
    out: Array, weights: Array, vectors: Array, inner: tuple[int, int], span: tuple[int, int]
) -> None:
    """out[:, span] += weights[:, inner] @ vectors[inner, span], with `span` widened to lanes."""
    width, stride, lanes = width_of(out), width_of(vectors), padded(span[1]) // LANES
    for block in range(inner[0], inner[1], _STREAMS):
        for lane in range(span[0] // LANES, lanes, 4):
            i, j, k, m = four_rows(lane, lanes)
            i, j, k, m = i * LANES, j * LANES, k * LANES, m * LANES
            for target in range(len(out)):
                at = target * width
                a, b = load(out, at + i), load(out, at + j)
                c, d = load(out, at + k), load(out, at + m)
                for row in range(np.uintp(block), np.uintp(min(block + _STREAMS, inner[1]))):
                    weight, start = splat(weights[target, row]), np.intp(row) * stride
                    a = fma(weight, load(vectors, start + i), a)
                    b = fma(weight, load(vectors, start + j), b)
                    c = fma(weight, load(vectors, start + k), c)
                    d = fma(weight, load(vectors, start + m), d)
                store(out, at + i, a)
                store(out, at + j, b)
                store(out, at + k, c)
                store(out, at + m, d)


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
def solve_lower(solution: Array, factor: Array, targets: Array, first: int, end: int) -> None:
    """Continue solving factor @ x = b, for each row b of `targets`, from entry `first` to `end`.

    `solution` holds the earlier entries, and zeros after them.
    """
    for block in range(first, end, 4):
        rows = four_rows(block, end)
        for k in range(len(targets)):
            known = four_dots(factor, rows, solution, k, block)
            for row in range(block, rows[3] + 1):
                left = targets[k, row] - known[row - block]
                for near in range(block, row):
                    left -= factor[row, near] * solution[k, near]
                solution[k, row] = left / factor[row, row]


@kernel
def solve_transposed(factor: Array, count: int, targets: Array) -> None:
    """Overwrite each row b of `targets` with the x that solves factor[:count, :count].T @ x = b."""
    for block in range(padded(count) - LANES, -1, -LANES):
        end = min(block + LANES, count)
        for k in range(len(targets)):
            for row in range(end - 1, block - 1, -1):  # −x for now, which `add_product` subtracts
                targets[k, row] = negated = -targets[k, row] / factor[row, row]
                for near in range(block, row):
                    targets[k, near] += negated * factor[row, near]
        add_product(targets, targets, factor, (block, end), (0, block))
    for k in range(len(targets)):
        for row in range(count):
            targets[k, row] = -targets[k, row]


@kernel
def cholesky(gram: Array, factor: Array, first: int) -> None:
    """Write rows with these inner products into factor[:, first:], as Gram–Schmidt would.

    A row that depends on the earlier ones takes no new axis.
    """
    size, axis = len(factor), first
    factor[:, first:] = 0
    for pivot in range(size):
        root = 0.0
        for row in range(pivot, size):
            left = gram[row, pivot]
            for earlier in range(first, axis):
                left -= factor[row, earlier] * factor[pivot, earlier]
            if row == pivot:
                if left < DEPENDENT**2:
                    break
                root = math.sqrt(left)
            factor[row, axis] = left / root
        axis += root > 0


@kernel
def reflect(vectors: Array, mirrors: Array, sequence: Array) -> None:
    """Reflect each vector across the planes normal to these unit rows of `mirrors`, in turn."""
    for k in sequence:
        along = overlaps(vectors, mirrors[k : k + 1], 1)
        for row in range(len(along)):
            along[row, 0] *= -2
        add_product(vectors, along, mirrors[k : k + 1], (0, 1), (0, mirrors.shape[1]))
