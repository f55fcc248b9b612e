"""A form packed for one streaming pass, and its gradient.

Fixing all but the last two indices leaves a triangle. Triangles come in monomial order.
Each is cut into panels of four rows, and each panel into zero-padded blocks of 4 × LANES entries.
"""

import numpy as np

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.lanes import (
    LANES,
    as_float32,
    as_float64,
    fma,
    load,
    prefetch,
    splat,
    store,
    total,
)
from multispike.kernels.linear import Index, clear, four_rows, width_of
from multispike.kernels.monomials import advance
from multispike.support.arrays import Array

PANEL = 4
_BLOCK = PANEL * LANES
_READ_AHEAD = 1024  # entries; enough to cover the latency of memory


@inline
def triangle_size(rows: int) -> int:
    """Entries in the panels that hold a triangle's first `rows` rows."""
    panels = (rows + PANEL - 1) // PANEL
    return _BLOCK * ((panels + 1) // 2) * (panels // 2 + 1)


@kernel
def place(packed: Array, at: int, head: Array, coefficients: Array) -> None:
    """Copy whole slabs, from `head` on, into the packed array. Their first triangle is at `at`."""
    read = 0
    while read < len(coefficients):
        row = head[-1]
        start = at + triangle_size(row // PANEL * PANEL) + row % PANEL * LANES
        for k in range(row + 1):
            packed[Index(start + (k >> 3) * _BLOCK + (k & 7))] = coefficients[Index(read + k)]
        read += row + 1
        if len(head) > 1 and row == head[-2]:
            at += triangle_size(row + 1)
        advance(head)


@inline
def add_triangle(packed: Array, at: int, first: int, end: int, points: Array, sums: Array) -> int:
    """Add the gradient of a triangle's rows [first, end) at each point; return where they end."""
    count, width = points.shape
    stride = (_BLOCK + count - 1) // count
    for row in range(first, end, PANEL):
        blocks, (a, b, c, d) = row // LANES + 1, four_rows(row, row + PANEL)
        # The first point pulls the panel into cache. Spreading the prefetches over all the points
        # keeps memory busy while the others reuse it.
        ahead = at + (blocks * _BLOCK if count > 1 else 0) + _READ_AHEAD
        for point in range(Index(count)):
            x0, x1 = splat(points[point, a]), splat(points[point, b])
            x2, x3 = splat(points[point, c]), splat(points[point, d])
            dot0 = dot1 = dot2 = dot3 = splat(np.float32(0))
            for block in range(blocks):
                source, target = at + block * _BLOCK, point * width + block * LANES
                prefetch(packed, ahead)
                if count == 1:
                    prefetch(packed, ahead + _BLOCK // 2)
                ahead += stride
                x = load(points, target)
                w = load(packed, source)
                dot0, down = fma(w, x, dot0), w * x0
                w = load(packed, source + LANES)
                dot1, down = fma(w, x, dot1), fma(w, x1, down)
                w = load(packed, source + 2 * LANES)
                dot2, down = fma(w, x, dot2), fma(w, x2, down)
                w = load(packed, source + 3 * LANES)
                dot3, down = fma(w, x, dot3), fma(w, x3, down)
                store(sums, target, down + load(sums, target))
            sums[point, a] += total(dot0)
            sums[point, b] += total(dot1)
            sums[point, c] += total(dot2)
            sums[point, d] += total(dot3)
        at += blocks * _BLOCK
    return at


@kernel
def form_gradient(
    gradient: Array,
    exact: Array,
    packed: Array,
    at: int,
    order: int,
    lead: Array,
    end: int,
    scratch: Array,
) -> None:
    """Write the gradient of the slabs from the leading indices `lead` up to `end`, at each point.

    Sums are float32 within a triangle and float64 across triangles. The float32 `scratch` is as
    wide as `gradient`, with two rows for each point.
    """
    count, width, first = len(gradient), width_of(gradient), lead[0]
    points, sums = scratch[:count], scratch[count:]
    clear(gradient)
    for point in range(count):
        for k in range(0, end, LANES):
            lanes = load(exact, (point, k)) if k < width_of(exact) else splat(0.0)
            store(points, (point, k), as_float32(lanes))
            store(sums, (point, k), splat(np.float32(0)))
    while lead[0] < end:
        top, bottom = (first, end) if order == 2 else (0, lead[-1] + 1)
        at = add_triangle(packed, at + triangle_size(top), top, bottom, points, sums)
        for point in range(count):
            doubled = splat(np.float32(0))  # by Euler's theorem, twice the triangle's value
            for k in range(point * width, point * width + bottom, LANES):
                doubled = fma(load(sums, k), load(points, k), doubled)
            scale = 1.0
            for place in range(order - 2):
                scale *= points[point, lead[place]]
                partial = total(doubled) / 2
                for other in range(order - 2):
                    if other != place:
                        partial *= points[point, lead[other]]
                gradient[point, lead[place]] += partial
            for k in range(point * width, point * width + bottom, LANES):
                store(gradient, k, load(gradient, k) + splat(scale) * as_float64(load(sums, k)))
                store(sums, k, splat(np.float32(0)))
        if order == 2:
            break
        advance(lead)
