"""Substeps of Langevin dynamics under a held gradient. docs/langevin.md explains the scheme.

The state has few axes: the `known` ones, which span the spikes, the held gradient, its slope and
the point where it was taken, and k more for all that Brownian motion has added since. The law is
invariant under rotations that fix the known axes, so each kick is turned back onto those k.

A substep is half a drift, a kick and half a drift, which is of weak order two. Estimator j moves
with a mobility bⱼ ≤ 1, that is, in the metric Σ |duⱼ|²/bⱼ. This leaves the stationary law as it is,
and keeps an estimator that rests in a deep well from limiting the substeps of the others.
"""

import math
from typing import NamedTuple

import numpy as np

from multispike.kernels.compiler import Fields, allocating_kernel, inline, kernel
from multispike.kernels.geometry import (
    Terms,
    correlation,
    fill_correlations,
    fill_force,
    fill_mixed,
    fill_symmetric,
    note_sides,
)
from multispike.kernels.lanes import LANES, fma, larger, load, smaller, splat, store
from multispike.kernels.linear import clear, copy_row, dot, power
from multispike.kernels.steps import fill_normal
from multispike.support.arrays import Array

# The layers of `work`, each in the shape of the columns.
NOW, GRADIENT, SLOPE, _POINT, _BEFORE, _KICKS, _SUM, _TRIAL, _AGED, _MOVE, LAYERS = range(11)
# The rows of `each`, which has a column for each estimator: the rate μ√(p(p−1)/M) at which the
# noise's gradient changes, a bound on the slowest relaxation rate, the signal's Σᵢ pλᵢμmᵢ^p, the
# relaxation times spent in one place, and b.
EDGE, SETTLING, PULL, STAY, MOBILITY, ROWS = range(6)

CLOCK = np.dtype(
    [
        ("time", float),
        ("length", float),  # of the last substep
        ("covered", float),  # by this call; late in a run, a difference of times would lose it
        ("age", float),  # of the held gradient
        ("reach", float),  # the age up to which its slope is followed
        ("known", int),
        ("substeps", int),
    ]
)

# A substep times an estimator's fastest rate. On a spike the second errs by 1% in the variance.
_MOVING_PACE, HELD_PACE = 0.1, 0.5
# A well holds an estimator, or is deep, if its pull is so many times the edge plus the temperature.
_HOLDING, DEEP = 6.0, 50.0
_SETTLED, _CONVERGED, _RESTED = 5.0, 100.0, 300.0  # stays, in relaxation times
_RESTING_SHARE = 0.01  # of its further stay: the longest substep that a resting estimator allows
_WELL_RADIUS = 0.02  # in m, beside the thermal spread
# Limits on a gradient's age times the edge, and on that times the distance moved. The first pair
# serves where only the law matters, and the slope is stable up to 0.5. The second is for a
# macroscopic correlation. benchmarks/langevin.py measures the errors of both.
_LOST_LIMITS, _MACROSCOPIC_LIMITS = (0.35, 0.12), (0.04, 0.007)
_FIRST_SHARE = 0.15  # of the longest age, for the first gradient, which has no slope
_PAUSES = 32  # for each e-fold of the substeps


class Walk(NamedTuple):
    work: Array
    each: Array
    marks: Array  # the correlations where each stay began
    shown: Array  # and at the last pause
    above: Array  # which are at or above the threshold
    small: Array  # square scratch
    clock: Array
    temperature: float
    dimension: int
    threshold: float
    macroscopic: float  # a correlation above this stands out of the noise
    visible_move: float  # of such a correlation, after which the walk pauses
    fineness: float  # multiplies every length
    literal: bool  # whether it lands on the time wanted, and slows no estimator


@inline
def fill_sum(out: Array, base: Array, scale: float, rows: Array) -> None:
    for at in range(0, out.size, LANES):
        store(out, at, fma(splat(scale), load(rows, at), load(base, at)))


@inline
def copy(out: Array, rows: Array) -> None:
    fill_sum(out, rows, 0.0, rows)


@inline
def share_out(out: Array, rows: Array, columns: Array, walk: Walk) -> None:
    """out = rows − S @ columns, where estimators j and k split the symmetric `small` as bⱼ : bₖ.

    That is a move along the manifold's normal, in the metric of the mobilities.
    """
    small, mobility = walk.small, walk.each[MOBILITY]
    for j in range(len(rows)):
        for k in range(len(rows)):
            small[j, k] *= -mobility[j] / (mobility[j] + mobility[k])
    fill_mixed(out, rows, small, columns)


@inline
def project(rows: Array, columns: Array, walk: Walk) -> None:
    fill_symmetric(walk.small, columns, rows, 2.0)
    share_out(rows, rows, columns, walk)


@inline
def retract(columns: Array, walk: Walk) -> None:
    """Newton–Schulz steps to the nearest orthonormal rows."""
    small, trial, error = walk.small, walk.work[_TRIAL], 1.0
    while 1e-7 < error < 2:  # one more step squares the error
        fill_symmetric(small, columns, columns, 1.0)
        error = 0.0
        for j in range(len(columns)):
            small[j, j] -= 1
            for k in range(j + 1):
                error = larger(error, abs(small[j, k]))
        share_out(trial, columns, columns, walk)
        copy(columns, trial)


@inline
def drift(columns: Array, age: float, length: float, walk: Walk, terms: Terms) -> None:
    """One classical Runge–Kutta step of the flow, under the held gradient."""
    work = walk.work
    total, trial, held, velocity = work[_SUM], work[_TRIAL], work[_AGED], work[_MOVE]
    copy(total, columns)
    for stage in range(4):
        ahead = length * ((stage + 1) // 2) / 2
        fill_sum(trial, columns, ahead, velocity if stage else columns)
        fill_sum(held, work[GRADIENT], smaller(age + ahead, walk.clock[0].reach), work[SLOPE])
        fill_force(velocity, trial, held, terms)
        for j in range(len(columns)):
            copy_row(velocity, j, velocity, j, walk.each[MOBILITY, j])
        project(velocity, trial, walk)
        fill_sum(total, total, length / (3 if 0 < stage < 3 else 6), velocity)
    copy(columns, total)


@inline
def kick(columns: Array, normals: Array, length: float, walk: Walk) -> None:
    """Brownian motion. Its size makes correlations shrink by exp(−T·length) at large N."""
    move, size = walk.work[_MOVE], len(columns)
    for j in range(size):
        heat = 2 * walk.temperature * walk.each[MOBILITY, j] * length
        excess = heat * (1 - (size + 1) / (2 * walk.dimension))
        scale = math.sqrt(heat * (1 + excess / 2 + excess * excess / 6) / walk.dimension)
        copy_row(move, j, normals, j, scale)
    project(move, columns, walk)
    fill_sum(columns, columns, 1.0, move)
    retract(columns, walk)


@inline
def turn_back(columns: Array, known: int) -> None:
    """Givens rotations of the other axes, after which estimator j reaches only j + 1 of them."""
    size = len(columns)
    for j in range(size):
        own = known + j
        for axis in range(own + 1, smaller(known + 3 * size, columns.shape[1])):
            if columns[j, axis]:
                a, b = columns[j, own], columns[j, axis]
                bigger = larger(abs(a), abs(b))  # the squares of a cold kick could underflow
                a, b = a / bigger, b / bigger
                norm = math.sqrt(a * a + b * b)
                cosine, sine = a / norm, b / norm
                for k in range(j, size):
                    a, b = columns[k, own], columns[k, axis]
                    columns[k, own], columns[k, axis] = cosine * a + sine * b, cosine * b - sine * a
                columns[j, axis] = 0


@kernel
def substep(
    columns: Array, normals: Array, age: float, length: float, walk: Walk, terms: Terms
) -> None:
    drift(columns, age, length / 2, walk, terms)
    kick(columns, normals, length, walk)
    drift(columns, age + length / 2, length / 2, walk, terms)
    retract(columns, walk)
    turn_back(columns, walk.clock[0].known)


@inline
def fastest_rate(j: int, length: float, walk: Walk, terms: Terms) -> float:
    """Of estimator j, wherever the noise and the heat may take it within this time."""
    work, heat = walk.work, walk.temperature
    rate = abs(walk.each[PULL, j]) + walk.each[EDGE, j]
    # At small N the kick's size is right to first order only.
    rate += 2 * heat * (1 + 10 * len(walk.small) / walk.dimension)
    spread = 2 * math.sqrt(2 * heat * length / walk.dimension)
    for i in range(len(terms.couplings)):
        push = terms.noise_weights[j] * correlation(work[GRADIENT], terms, i, j)
        far = abs(correlation(work[NOW], terms, i, j)) + length * abs(push) + spread
        rate += (terms.order - 1) * abs(terms.couplings[i, j]) * power(far, terms.order - 2)
    return rate


@inline
def has_stayed(j: int, stay: float, depth: float, walk: Walk) -> bool:
    each = walk.each
    return each[STAY, j] > stay and each[PULL, j] > depth * (each[EDGE, j] + walk.temperature)


@inline
def is_held(j: int, walk: Walk) -> bool:
    return has_stayed(j, _SETTLED, _HOLDING, walk)


@kernel
def age_limits(j: int, walk: Walk, terms: Terms) -> tuple[float, float]:
    """For a moving estimator, the oldest gradient, and the most for its age times the way since."""
    clock, edge, (oldest, lag) = walk.clock[0], walk.each[EDGE, j], _LOST_LIMITS
    for i in range(len(terms.couplings) if walk.each[STAY, j] <= _SETTLED else 0):
        size, coupling = abs(correlation(walk.work[NOW], terms, i, j)), abs(terms.couplings[i, j])
        if size > walk.macroscopic and coupling:
            # A transition magnifies an earlier error by its own rate over the earlier one.
            slowness = larger(power(size, terms.order - 2), edge / coupling)
            oldest = smaller(oldest, _MACROSCOPIC_LIMITS[0] * math.sqrt(slowness))
            lag = _MACROSCOPIC_LIMITS[1]
    oldest, lag = oldest * walk.fineness / edge, lag * walk.fineness * walk.fineness / edge
    return smaller(oldest, _FIRST_SHARE * oldest + larger(clock.time - clock.age, 0.0)), lag


@inline
def plan(walk: Walk, terms: Terms) -> float:
    """Set the mobilities, and return the next length. Were a kick to shorten its own substep, the
    law would be biased, so both follow from the past alone."""
    each, length = walk.each, 1e300
    for j in range(each.shape[1]):
        pace = walk.fineness * (HELD_PACE if is_held(j, walk) else _MOVING_PACE)
        own = each[MOBILITY, j] = pace / fastest_rate(j, 0.0, walk, terms)
        if has_stayed(j, _RESTED, DEEP, walk) and not walk.literal:
            own += walk.fineness * _RESTING_SHARE * (each[STAY, j] - _RESTED) / each[PULL, j]
        else:
            own = smaller(own, length)
            if not is_held(j, walk):
                oldest = age_limits(j, walk, terms)[0]
                own = smaller(own, larger(oldest / 8, oldest - walk.clock[0].age))
            while own * fastest_rate(j, own, walk, terms) > 1.5 * pace:
                own /= 2
        length = smaller(length, own)
    for j in range(each.shape[1]):
        each[MOBILITY, j] = smaller(each[MOBILITY, j] / length, 1.0)
    return length


@kernel
def note_stays(length: float, walk: Walk, terms: Terms) -> None:
    """Update each estimator's pull, and the relaxation times that it has spent in one place."""
    columns, each = walk.work[NOW], walk.each
    for j in range(len(columns)):
        pull = moved = 0.0
        for i in range(len(terms.couplings)):
            now = correlation(columns, terms, i, j)
            pull += terms.couplings[i, j] * power(now, terms.order)
            moved = larger(moved, abs(now - walk.marks[i, j]))
        each[PULL, j] = pull
        each[STAY, j] += length * smaller(pull, each[SETTLING, j])
        radius = _WELL_RADIUS + 5 * math.sqrt(walk.temperature / (abs(pull) * walk.dimension))
        if moved > radius or pull <= 0:
            each[STAY, j] = 0
            for i in range(len(terms.couplings)):
                walk.marks[i, j] = correlation(columns, terms, i, j)


@inline
def is_stale(j: int, walk: Walk, terms: Terms) -> bool:
    """Whether estimator j needs a new gradient."""
    clock, pull, stay = walk.clock[0], walk.each[PULL, j], walk.each[STAY, j]
    if not walk.each[EDGE, j]:
        return False
    relaxations = clock.age * pull / walk.fineness
    squared = larger(2 - 2 * dot(walk.work[NOW], j, walk.work[_POINT], j), 0.0)
    # The gradient places an estimator within its well. Heat alone moves it by √(2T/pull).
    if relaxations > 1 and squared > 1e-5 + 6 * walk.temperature / pull:
        return True
    if is_held(j, walk):
        return stay < smaller(2 * relaxations, _CONVERGED)
    oldest, lag = age_limits(j, walk, terms)
    return clock.age > 0.99 * oldest or clock.age * math.sqrt(squared) > lag


@kernel
def hold(known: int, state: Fields) -> None:
    """Begin a step, given the columns, the gradient and, as its slope, its change in the last."""
    walk = Walk(*state)
    work, clock = walk.work, walk.clock[0]
    for j in range(work.shape[1]):
        # In a well, the change is the heat's flicker, which says nothing of the next.
        trend = clock.age > 0 and clock.age * walk.each[PULL, j] < 2 and not is_held(j, walk)
        copy_row(work[SLOPE], j, work[SLOPE], j, 1 / clock.age if trend else 0.0)
        copy_row(work[_POINT], j, work[NOW], j, 1.0)
    clear(work[_KICKS])
    clock.known, clock.reach, clock.age = known, 2 * clock.age, 0.0


@allocating_kernel
def wander(state: Fields, objective: Fields, until: float, rng: np.random.Generator) -> bool:
    """Take substeps until the gradient is stale, which is returned, or there is something to see.

    Unless the walk is `literal`, where it pauses has no effect on the path.
    """
    walk, terms = Walk(*state), Terms(*objective)
    work, clock = walk.work, walk.clock[0]
    columns, size, last = work[NOW], work.shape[1], clock.substeps + clock.substeps // _PAUSES + 32
    clock.covered = 0.0
    fill_correlations(walk.shown, columns, terms)
    while True:
        length = plan(walk, terms)
        lands = walk.literal and clock.time + length >= until
        length = until - clock.time if lands else length
        copy(work[_BEFORE], columns)
        fill_normal(work[_KICKS], clock.known + size, walk.dimension, 1.0, rng)
        substep(columns, work[_KICKS], clock.age, length, walk, terms)
        clock.time, clock.covered = until if lands else clock.time + length, clock.covered + length
        clock.length, clock.age, clock.substeps = length, clock.age + length, clock.substeps + 1
        note_stays(length, walk, terms)
        stale, pause = False, note_sides(walk.above, columns, terms, walk.threshold)
        for j in range(size):
            stale = stale or is_stale(j, walk, terms)
            for i in range(len(terms.couplings)):
                now = correlation(columns, terms, i, j)
                moved = abs(now - walk.shown[i, j]) > walk.visible_move
                pause |= moved and abs(now) > walk.macroscopic
        if stale or pause or not clock.time < until or clock.substeps >= last:
            return stale or walk.literal


@allocating_kernel
def partway(share: float, walk: Walk, terms: Terms, rng: np.random.Generator) -> Array:
    """The columns after this share of the last substep, with its kick cut by a Brownian bridge."""
    work, clock = walk.work, walk.clock[0]
    columns, normals = work[_BEFORE].copy(), np.zeros(work[_KICKS].shape)
    fill_normal(normals, clock.known + 2 * len(columns), walk.dimension, math.sqrt(1 - share), rng)
    fill_sum(normals, normals, math.sqrt(share), work[_KICKS])
    substep(columns, normals, clock.age - clock.length, share * clock.length, walk, terms)
    return columns
