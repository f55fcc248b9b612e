"""The two ways in which lazy noise grows. See `multispike.noise.lazy`."""

import math
from typing import NamedTuple

import numpy as np

from multispike.kernels.compiler import Fields, kernel
from multispike.kernels.conditioning import FibrePlan, condition
from multispike.kernels.lanes import LANES, load, store
from multispike.kernels.linear import Index, add_product, clear, fill_overlaps
from multispike.kernels.monomials import begin_slab, weigh_fibres
from multispike.kernels.packed import form_gradient, place
from multispike.kernels.recall import LOADS, Memory, add_points, add_remembered, remember
from multispike.kernels.rows import aligned_zeros
from multispike.support.arrays import Array


class Scratch(NamedTuple):
    """Rows for each new point: two as wide as the axes, one as the subspace, two in float32."""

    answers: Array
    inside: Array
    rounded: Array
    lead: Array

    @classmethod
    def of(cls, known: Memory) -> "Scratch":
        (count, width), size = known.due.shape, known.points.shape[2]
        answers, rounded = aligned_zeros(2 * count, width), np.zeros((2 * count, size), np.float32)
        lead = np.zeros(max(known.degree - 1, 1), np.int64)
        return cls(answers, aligned_zeros(count, size), rounded, lead)


@kernel
def reveal(
    coordinates: Array,
    core: Array,
    subspace: Array,
    known_fields: Fields,
    transposed: Array,
    own_fields: Fields,
    scratch_fields: Fields,
    width: int,
) -> int:
    """Work out ∇f at the due points, which have these coordinates, and remember it in `own`.

    The next responses of `known` hold a fresh draw for each. Returns how many points it has now,
    all of which are in `transposed` too.
    """
    known, own, scratch = Memory(*known_fields), Memory(*own_fields), Scratch(*scratch_fields)
    count, size, first = len(coordinates), len(subspace), known.sizes[0]
    gradients, points = scratch.answers[:count], scratch.answers[count : 2 * count]
    inside, order = scratch.inside[:count], known.degree + 1
    begin_slab(scratch.lead, 0)
    form_gradient(inside, coordinates, core, 0, order, scratch.lead, size, scratch.rounded)
    # A point that the draws so far determine as exactly as any observation needs no new one.
    end = add_points(known, 0, coordinates, width, known.jitter * known.jitter)
    for point in range(Index(first), Index(end)):
        for k in range(Index(size)):
            transposed[k, point] = known.points[0, point, k]
    clear(gradients)
    weights = known.likeness[LOADS]
    add_remembered(gradients, math.sqrt(order), weights, known.responses[0], known.ends[0], end)
    # Within the subspace, the core replaces what the draws say. `points` is scratch until then.
    fill_overlaps(points, gradients, subspace, 0, size, width)
    for row in range(count):
        for k in range(0, size, LANES):
            store(inside, (row, k), load(inside, (row, k)) - load(points, (row, k)))
    clear(points)
    add_product(gradients, 1.0, inside, subspace, (0, size), (0, width))
    add_product(points, 1.0, coordinates, subspace, (0, size), (0, width))
    remember(own, own.groups, points, gradients, width)
    return end


@kernel
def add_direction(
    core: Array,
    at: int,
    draws: Array,
    subspace: Array,
    old: int,
    known_fields: Fields,
    plan_fields: Fields,
) -> None:
    """Place the slab of the subspace's last direction in the core, from standard normal `draws`.

    Monomials that have it once, and otherwise only the `old` variables, come first. They are a row
    of G, of which the gradients so far have shown a part. One more draw for each is its error.
    """
    known, plan = Memory(*known_fields), FibrePlan(*plan_fields)
    variable, end = len(subspace) - 1, len(draws) - known.sizes[0]
    if known.sizes[0]:
        condition(draws, draws[end:], old, subspace[variable:], known, plan)
    begin_slab(plan.head, variable)
    weigh_fibres(draws[:end], plan.head)
    begin_slab(plan.head, variable)
    place(core, at, plan.head, draws[:end])
