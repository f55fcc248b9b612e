"""Small dense products. Vectors are rows, zero-padded to whole lanes, and others are refused."""

import math

import numpy as np

from multispike.kernels.compiler import allocating_kernel, inline, kernel
from multispike.kernels.lanes import LANES, fma, load, smaller, splat, store, total
from multispike.support.arrays import Array

DEPENDENT = 1e-7  # a unit vector this near a span is in it, as far as its Gram matrix can tell
Index = np.uintp  # Numba tests any other index for being negative
_LANES = Index(LANES)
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
def four_rows(first: int, count: int) -> tuple[Index, Index, Index, Index]:
    """Rows from `first` on. The last repeats as needed, which spares a loop for the remainder."""
    last = count - 1
    second, third, fourth = (
        smaller(first + 1, last),
        smaller(first + 2, last),
        smaller(first + 3, last),
    )
    return Index(first), Index(second), Index(third), Index(fourth)


@inline
def four_dots(
    vectors: Array, rows: tuple[Index, ...], other: Array, row: int, length: int
) -> tuple[float, float, float, float]:
    """Four rows of `vectors` against one of `other`, over `length` entries widened to lanes."""
    a = b = c = d = splat(0.0)
    for k in range(0, length, LANES):
        shared = load(other, (row, k))
        a = fma(load(vectors, (rows[0], k)), shared, a)
        b = fma(load(vectors, (rows[1], k)), shared, b)
        c = fma(load(vectors, (rows[2], k)), shared, c)
        d = fma(load(vectors, (rows[3], k)), shared, d)
    return total(a), total(b), total(c), total(d)


@kernel
def dot(left: Array, row: int, right: Array, other: int) -> float:
    """Of two rows. Missing entries count as zero."""
    lanes = splat(0.0)
    for k in range(0, smaller(width_of(left), width_of(right)), LANES):
        lanes = fma(load(left, (row, k)), load(right, (other, k)), lanes)
    return total(lanes)


@inline
def squared_norm(vectors: Array, row: int) -> float:
    return dot(vectors, row, vectors, row)


@kernel
def copy_row(out: Array, target: int, vectors: Array, row: int, scale: float) -> None:
    """out[target] = scale·vectors[row], cut or filled up with zeros."""
    for k in range(0, width_of(out), LANES):
        inside = k < width_of(vectors)
        store(out, (target, k), splat(scale) * load(vectors, (row, k)) if inside else splat(0.0))


@kernel
def clear(values: Array) -> None:
    for k in range(0, len(values) * width_of(values), LANES):
        store(values, k, splat(0.0))


@kernel
def fill_overlaps(
    out: Array, vectors: Array, others: Array, first: int, end: int, reach: int
) -> None:
    """out[:, first:end] = vectors @ others[first:end].T, for `others` that end by `reach`."""
    length = smaller(reach, smaller(width_of(vectors), width_of(others)))
    for block in range(first, end, 4):
        a, b, c, d = rows = four_rows(block, end)
        for k in range(len(vectors)):
            out[k, a], out[k, b], out[k, c], out[k, d] = four_dots(others, rows, vectors, k, length)


@kernel
def add_product(
    out: Array,
    scale: float,
    weights: Array,
    vectors: Array,
    inner: tuple[int, int],
    span: tuple[int, int],
) -> None:
    """out[:, span] += scale·weights[:, inner] @ vectors[inner, span], over whole lanes."""
    lanes = smaller(padded(span[1]), smaller(width_of(out), width_of(vectors))) // LANES
    for block in range(inner[0], inner[1], _STREAMS):
        for lane in range(span[0] // LANES, lanes, 4):
            i, j, k, m = four_rows(lane, lanes)
            i, j, k, m = i * _LANES, j * _LANES, k * _LANES, m * _LANES
            for target in range(len(out)):
                a, b = load(out, (target, i)), load(out, (target, j))
                c, d = load(out, (target, k)), load(out, (target, m))
                for row in range(block, smaller(block + _STREAMS, inner[1])):
                    weight = splat(scale * weights[target, Index(row)])
                    a = fma(weight, load(vectors, (row, i)), a)
                    b = fma(weight, load(vectors, (row, j)), b)
                    c = fma(weight, load(vectors, (row, k)), c)
                    d = fma(weight, load(vectors, (row, m)), d)
                store(out, (target, i), a)
                store(out, (target, j), b)
                store(out, (target, k), c)
                store(out, (target, m), d)


@kernel
def project_off(
    vectors: Array, frame: Array, first: int, end: int, reach: int, along: Array
) -> None:
    """Take from each vector its part along the orthonormal frame[first:end], noted in `along`."""
    for block in range(first, end, _STREAMS):  # few enough to stay in cache for the second reading
        rows = block, smaller(block + _STREAMS, end)
        fill_overlaps(along, vectors, frame, rows[0], rows[1], reach)
        add_product(vectors, -1.0, along, frame, rows, (0, reach))


@kernel
def extend_frame(
    frame: Array, size: int, reach: int, most: int, vectors: Array, tolerance: float, along: Array
) -> int:
    """Append what each vector has beyond `tolerance` outside frame[:size]; return the new size.

    This is block Gram–Schmidt, done twice because most of each vector cancels. The first half of
    the rows of `along` gets the vectors' coordinates, and the second is scratch. The frame and the
    vectors are zero from entry `reach` on.
    """
    count = len(vectors)
    scratch = along[count:]
    for row in range(count):
        copy_row(frame, size + row, vectors, row, 1.0)
    for again in range(2):
        project_off(frame[size : size + count], frame, 0, size, reach, scratch if again else along)
        end = size
        for row in range(size, size + count):
            project_off(frame[row : row + 1], frame, size, end, reach, scratch)
            norm = math.sqrt(squared_norm(frame, row))
            if norm > (0.5 if again else tolerance) and end < most:
                copy_row(frame, end, frame, row, 1 / norm)
                end += 1
        count = end - size
    fill_overlaps(along, vectors, frame, size, size + count, reach)
    return size + count


@kernel
def solve_lower(solution: Array, factor: Array, targets: Array, first: int, end: int) -> None:
    """Continue solving factor @ x = b, for each row b of `targets`, from entry `first` to `end`.

    `solution` holds the earlier entries, and zeros after them.
    """
    width_of(solution), width_of(factor)  # refuses rows that are not padded
    for block in range(first, end, 4):
        a, b, c, d = rows = four_rows(block, end)
        for k in range(len(targets)):
            w, x, y, z = four_dots(factor, rows, solution, k, block)
            # Reciprocals wait for no earlier entry. Going backwards overwrites any repeated row.
            w = (targets[k, a] - w) * (1 / factor[a, a])
            x = (targets[k, b] - x - factor[b, a] * w) * (1 / factor[b, b])
            y = (targets[k, c] - y - factor[c, a] * w - factor[c, b] * x) * (1 / factor[c, c])
            z = targets[k, d] - z - factor[d, a] * w - factor[d, b] * x - factor[d, c] * y
            solution[k, d] = z * (1 / factor[d, d])
            solution[k, c], solution[k, b], solution[k, a] = y, x, w


@kernel
def solve_transposed(factor: Array, count: int, targets: Array) -> None:
    """Overwrite each row b of `targets` with the x that solves factor[:count, :count].T @ x = b."""
    for block in range(padded(count) - LANES, -1, -LANES):
        end = smaller(block + LANES, count)
        for k in range(len(targets)):
            for row in range(end - 1, block - 1, -1):
                targets[k, row] = value = targets[k, row] * (1 / factor[row, row])
                for near in range(block, row):
                    targets[k, near] -= value * factor[row, near]
        add_product(targets, -1.0, targets, factor, (block, end), (0, block))


@allocating_kernel
def cholesky(gram: Array, factor: Array, first: int) -> None:
    """Write rows with these inner products into factor[:, first:], as Gram–Schmidt would.

    A row that depends on the earlier ones takes no new axis.
    """
    size, axis = len(factor), first
    for row in range(size):
        for column in range(first, factor.shape[1]):
            factor[row, column] = 0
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
def reflect(vectors: Array, mirrors: Array, sequence: Array, along: Array) -> None:
    """Reflect each vector across the planes normal to these unit rows of `mirrors`, in turn."""
    for k in sequence:
        fill_overlaps(along, vectors, mirrors[k : k + 1], 0, 1, mirrors.shape[1])
        add_product(vectors, -2.0, along, mirrors[k : k + 1], (0, 1), (0, mirrors.shape[1]))
