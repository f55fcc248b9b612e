"""Backward differentiation formulas of orders 1 to 5, in Nordsieck's form, for the flow.

A step of order q and length h predicts the rows z̃ᵢ = hⁱ·U⁽ⁱ⁾/i! by Pascal's triangle, and corrects
them to zᵢ = z̃ᵢ + ℓᵢ·Δ, where ℓ is row q of the gains. Newton's method finds the change Δ from

    γ·dU/dt(z̃₀ + Δ) = z̃₁/ℓ₁ + Δ,    γ = h/ℓ₁.

The local error is taken as |Δ|/(q + 1). It would be (q − 1)!·|z_q| at the order below, and the
difference of two successive Δ over q + 2 at the order above. All this follows Radhakrishnan and
Hindmarsh's description of LSODE, whose stepping routine is DSTODE in ODEPACK.

The caller supplies one gradient at a time, so the state may widen between any two, and no step
depends on the time, so a transition is resolved however late it comes.
"""

import math

import numpy as np

from multispike.kernels.compiler import kernel
from multispike.kernels.flow import Motion, fill_motion, solve_coupled, solve_diagonal
from multispike.kernels.geometry import Terms
from multispike.kernels.lanes import LANES, larger, largest, load, smaller, splat, store, total
from multispike.kernels.linear import copy_row, power
from multispike.support.arrays import Array

_TOP = 5
# The rows of `work`, each the flattened shape of the columns.
# Row q of a polynomial is hᵠ·U⁽ᵠ⁾/q!.
LAST = 0  # the polynomial of the last step, around its end
_NEXT = LAST + _TOP + 1  # that polynomial, around the end of the step being tried
TRIAL, FLOOR, WEIGHTS, _CHANGE, _LAST_CHANGE, LAYERS = range(_NEXT + _TOP + 1, _NEXT + _TOP + 7)

CONTROL = np.dtype(
    [
        ("tolerance", float),
        ("last_length", float),
        ("last_order", int),
        ("length", float),
        ("order", int),
        ("held", int),  # steps since the length or the order changed
        ("failures", int),  # of this step
        ("iterations", int),  # of Newton's method, in this attempt
        ("correction", float),  # the size of the last one
        ("contraction", float),  # the ratio of two successive ones
    ]
)
_FACTORIALS = np.array([math.factorial(k) for k in range(_TOP + 2)], float)
# Row q has the coefficients of (1 + x)(1 + x/2)…(1 + x/q).
_GAINS = np.eye(1, _TOP + 1).repeat(_TOP + 1, axis=0)
for _q in range(1, _TOP + 1):
    _GAINS[_q, 1:] = _GAINS[_q - 1, 1:] + _GAINS[_q - 1, :-1] / _q

# The controller's constants. They set the cost: whatever they are, a step is kept only if its
# estimated error is within the tolerance. First, those that are DSTODE's own.
_UNKNOWN_CONTRACTION = 0.7  # CRATE's first value
_CONTRACTION_MEMORY = 0.2  # a new CRATE is at least this share of the last
_CONTRACTION_MARGIN = 1.5  # on CRATE, in the test of convergence
_MOST_GROWTH = 10.0  # RMAX
# These have a counterpart there, with another value.
_AIM = 0.15  # the share of the allowed error that a new length aims for; there 1.2^−(q+1)
_LOWER_BIAS, _HIGHER_BIAS = 1.3, 1.5  # on another order's error; there 1.3 and 1.4 on its length
_WORTHWHILE_GROWTH = 1.15  # a smaller one is not taken; there 1.1
_CONVERGED = 0.2  # the share of the allowed error left to Newton's method; there CONIT
_MOST_ITERATIONS = 4  # there MAXCOR
_RETRY, _RETRY_UNCONVERGED = 0.9, 0.5  # the longest next attempt; there 0.25 for the second
# These are choices of ours, with no counterpart.
_RUNG, _LEAST_GROWTH = 0.94, 0.1  # the ladder of lengths
_WORTHWHILE_SHRINKING = 0.9
_ALARM = 3 * _AIM  # an error that shortens the steps without waiting for q + 1 of one length
_HOPELESS = 10  # an error at which Newton's method is not worth finishing
_CONTRACTION_AIM = 0.6  # a length grows only until Newton's method would contract by this
_DISTRUST, _LEAST_DISTRUST = 1.1, 1e-3  # an unmeasured contraction grows so at each step
_STIFF = 1.0  # γ times the fastest rate, from which the estimators' coupling matters


def first_control(tolerance: float, length: float) -> Array:
    """For a first step of this length, from the polynomial U + length·dU/dt."""
    return np.array([(tolerance, length, 1, length, 1, 0, 0, 0, 0, _UNKNOWN_CONTRACTION)], CONTROL)


@kernel
def size_of(values: Array, at: int, work: Array) -> float:
    """The largest entry from `at` on, in units of the error allowed; infinite if any is NaN."""
    peaks = check = splat(0.0)
    for k in range(0, work.shape[1], LANES):
        entries = abs(load(values, at + k)) * load(work, (WEIGHTS, k))
        peaks, check = larger(peaks, entries), check + entries
    return largest(peaks) if total(check) < math.inf else math.inf


@kernel
def growth(error: float, order: int) -> float:
    """The largest factor on a ladder that meets the aim. A root's bits would depend on libm."""
    factor = _MOST_GROWTH
    while factor > _LEAST_GROWTH and error * power(factor, order + 1) > _AIM:
        factor *= _RUNG
    return factor


@kernel
def predict(work: Array, control: Array) -> None:
    """Begin an attempt: carry the last step's polynomial to the end of the next."""
    state, zero = control[0], splat(0.0)
    order, ratio = state.order, splat(state.length / state.last_length)
    squared, tolerance = ratio * ratio, splat(state.tolerance)
    for k in range(0, work.shape[1], LANES):
        a, b = load(work, (LAST, k)), ratio * load(work, (LAST + 1, k))
        c = squared * load(work, (LAST + 2, k)) if order > 1 else zero
        d = squared * ratio * load(work, (LAST + 3, k)) if order > 2 else zero
        e = squared * squared * load(work, (LAST + 4, k)) if order > 3 else zero
        f = squared * squared * ratio * load(work, (LAST + 5, k)) if order > 4 else zero
        store(work, (WEIGHTS, k), splat(1.0) / (tolerance * (load(work, (FLOOR, k)) + abs(a))))
        store(work, (_CHANGE, k), zero)
        for q in range(order + 1):  # Pascal's triangle: each round of sums finishes one row
            e = e + f
            d = d + e
            c = c + d
            b = b + c
            store(work, (_NEXT + q, k), a + b)
            a, b, c, d, e, f = b, c, d, e, f, zero
        store(work, (TRIAL, k), load(work, (_NEXT, k)))
    state.iterations = 0


@kernel
def accept(work: Array, control: Array, error: float) -> None:
    """Keep the step, and choose the length and order of the next."""
    state, entries = control[0], work.shape[1]
    order = state.order
    for q in range(order + 1):
        gain = splat(_GAINS[order, q])
        for k in range(0, entries, LANES):
            store(work, (LAST + q, k), load(work, (_NEXT + q, k)) + gain * load(work, (_CHANGE, k)))
    state.last_length, state.last_order, state.failures = state.length, order, 0
    state.held += 1
    factor = 1.0
    if state.held > order:
        factor = growth(error, order)
        if order > 1:
            top = size_of(work, (LAST + order) * entries, work)
            lower = growth(_LOWER_BIAS * _FACTORIALS[order - 1] * top, order - 1)
            factor, state.order = (lower, order - 1) if lower > factor else (factor, order)
        if order < _TOP:
            for k in range(0, entries, LANES):
                change = load(work, (_CHANGE, k))
                store(work, (_LAST_CHANGE, k), load(work, (_LAST_CHANGE, k)) - change)
                store(work, (LAST + order + 1, k), change * splat(1 / _FACTORIALS[order + 1]))
            bend = size_of(work, _LAST_CHANGE * entries, work)
            higher = growth(_HIGHER_BIAS * bend / (order + 2), order + 1)
            factor, state.order = (higher, order + 1) if higher > factor else (factor, state.order)
        # Without the noise's Hessian, Newton's method is what limits a long step.
        factor = smaller(factor, larger(_CONTRACTION_AIM / state.contraction, _WORTHWHILE_GROWTH))
        if state.order == order and _WORTHWHILE_SHRINKING < factor < _WORTHWHILE_GROWTH:
            factor = 1.0
    elif error > _ALARM:
        factor = growth(error, order)
    if factor != 1:
        state.length, state.held = factor * state.length, 0
        state.contraction = smaller(state.contraction * larger(factor, 1.0), _UNKNOWN_CONTRACTION)
    copy_row(work, _LAST_CHANGE, work, _CHANGE, 1.0)


@kernel
def advance(
    work: Array,
    control: Array,
    trial: Array,
    gradient: Array,
    motion: Motion,
    terms: Terms,
    coupled: object,
) -> float:
    """Use ∇f at `trial`, which is that row of `work`. Return the step's length if it is complete.

    `coupled` is None where the Jacobian's diagonal serves, which also spares compiling the rest.
    """
    state, entries, correction = control[0], work.shape[1], motion.velocity
    order, gain = state.order, _GAINS[state.order, 1]
    gamma = state.length / gain
    fill_motion(motion, trial, gradient, terms)
    for k in range(0, entries, LANES):
        reached = load(work, (_NEXT + 1, k)) * splat(1 / gain) + load(work, (_CHANGE, k))
        store(correction, k, splat(gamma) * load(correction, k) - reached)
    solved = False
    if coupled is not None:
        for j in range(len(trial)):
            solved |= -gamma * motion.mixing[j, j] > _STIFF
        if solved:
            solve_coupled(correction, gamma, trial, gradient, motion, terms)
    if not solved:
        solve_diagonal(correction, gamma, trial, motion, terms)
    size = size_of(correction, 0, work)
    for k in range(0, entries, LANES):
        change = load(work, (_CHANGE, k)) + load(correction, k)
        store(work, (_CHANGE, k), change)
        store(work, (TRIAL, k), load(work, (_NEXT, k)) + change)
    if state.iterations:
        state.contraction = larger(_CONTRACTION_MEMORY * state.contraction, size / state.correction)
    else:  # distrust an old estimate a little more at each step, until it is measured again
        state.contraction = _DISTRUST * state.contraction + _LEAST_DISTRUST
        state.contraction = smaller(state.contraction, _UNKNOWN_CONTRACTION)
    state.iterations, state.correction = state.iterations + 1, size
    error, done = size_of(work, _CHANGE * entries, work) / (order + 1), 0.0
    converged = size * smaller(1.0, _CONTRACTION_MARGIN * state.contraction) <= _CONVERGED
    if converged and error <= 1:
        done = state.length
        accept(work, control, error)
    elif error < _HOPELESS and not converged and state.iterations < _MOST_ITERATIONS:
        return 0.0
    else:
        state.failures, state.held = state.failures + 1, 0
        state.length *= smaller(growth(error, order), _RETRY if converged else _RETRY_UNCONVERGED)
        state.order = larger(order - (state.failures > 1), 1)
        state.contraction = smaller(state.contraction, _UNKNOWN_CONTRACTION)
    predict(work, control)
    return done


@kernel
def interpolate(out: Array, work: Array, control: Array, back: float) -> None:
    """The columns a share `back` of the last step before its end."""
    for k in range(0, work.shape[1], LANES):
        values = splat(0.0)
        for q in range(control[0].last_order, -1, -1):
            values = load(work, (LAST + q, k)) - splat(back) * values
        store(out, k, values)
