"""Backward differentiation formulas of orders 1 to 5, in Nordsieck's form, for the flow.

The formulas and the choice of order follow Radhakrishnan and Hindmarsh's description of LSODE. The
caller supplies one gradient at a time, so the state may widen between any two, and no step depends
on the time, so a transition is resolved however late it comes.
"""

import math

import numpy as np

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.flow import motion_at, solve_coupled, solve_diagonal
from multispike.kernels.geometry import Terms
from multispike.support.arrays import Array

_TOP = 5
# The layers of `work`, each shaped like the columns. Layer q of a polynomial is hᵠ·U⁽ᵠ⁾/q!.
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

_AIM = 0.15  # the share of the allowed error that a new length aims for
_MOST_ITERATIONS, _CONVERGED, _UNKNOWN_CONTRACTION = 4, 0.2, 0.7
_MOST_GROWTH, _WORTHWHILE_GROWTH = 10.0, 1.15
_STIFF = 1.0  # γ times the fastest rate, from which the estimators' coupling matters


def first_control(tolerance: float, length: float) -> Array:
    """For a first step of this length, from the polynomial U + length·dU/dt."""
    return np.array([(tolerance, length, 1, length, 1, 0, 0, 0, 0, _UNKNOWN_CONTRACTION)], CONTROL)


@inline
def size_of(values: Array, weights: Array) -> float:
    """The largest entry in units of the error allowed; infinite if any is not a number."""
    largest = check = 0.0
    for k in range(len(values)):
        entry = abs(values[k]) * weights[k]
        largest, check = entry if entry > largest else largest, check + entry
    return largest if check < math.inf else math.inf


@inline
def growth(error: float, order: int) -> float:
    """The largest factor on a ladder that meets the aim. A root's bits would depend on libm."""
    factor = _MOST_GROWTH
    while factor > 0.1 and error * factor ** (order + 1) > _AIM:
        factor *= 0.94
    return factor


@kernel
def predict(work: Array, control: Array) -> None:
    """Begin an attempt: carry the last step's polynomial to the end of the next."""
    state, flat = control[0], work.reshape(LAYERS, -1)
    ratio, scale, entries = state.length / state.last_length, 1.0, flat.shape[1]
    for q in range(state.order + 1):
        for k in range(entries):
            flat[_NEXT + q, k] = scale * flat[LAST + q, k]
        scale *= ratio
    for first in range(state.order):  # Pascal's triangle
        for q in range(state.order, first, -1):
            lower, higher = flat[_NEXT + q - 1], flat[_NEXT + q]
            for k in range(entries):
                lower[k] += higher[k]
    for k in range(entries):
        flat[TRIAL, k], flat[_CHANGE, k] = flat[_NEXT, k], 0.0
        flat[WEIGHTS, k] = 1 / (state.tolerance * (flat[FLOOR, k] + abs(flat[LAST, k])))
    state.iterations = 0


@kernel
def accept(work: Array, control: Array, error: float) -> None:
    """Keep the step, and choose the length and order of the next."""
    state, flat = control[0], work.reshape(LAYERS, -1)
    order, entries = state.order, flat.shape[1]
    change, before, weights = flat[_CHANGE], flat[_LAST_CHANGE], flat[WEIGHTS]
    for q in range(order + 1):
        last, predicted, gain = flat[LAST + q], flat[_NEXT + q], _GAINS[order, q]
        for k in range(entries):
            last[k] = predicted[k] + gain * change[k]
    state.last_length, state.last_order, state.failures = state.length, order, 0
    state.held += 1
    factor = 1.0
    if state.held > order:
        factor = growth(error, order)
        if order > 1:
            lower = growth(1.3 * _FACTORIALS[order - 1] * size_of(flat[order], weights), order - 1)
            factor, state.order = (lower, order - 1) if lower > factor else (factor, order)
        if order < _TOP:
            for k in range(entries):
                before[k] -= change[k]
                flat[LAST + order + 1, k] = change[k] / _FACTORIALS[order + 1]
            higher = growth(1.5 * size_of(before, weights) / (order + 2), order + 1)
            factor, state.order = (higher, order + 1) if higher > factor else (factor, state.order)
        # Without the noise's Hessian, Newton's method is what limits a long step.
        factor = min(factor, max(0.6 / state.contraction, _WORTHWHILE_GROWTH))
        if state.order == order and 0.9 < factor < _WORTHWHILE_GROWTH:
            factor = 1.0
    elif error > 3 * _AIM:
        factor = growth(error, order)
    if factor != 1:
        state.length, state.held = factor * state.length, 0
        state.contraction = min(state.contraction * max(factor, 1.0), _UNKNOWN_CONTRACTION)
    for k in range(entries):
        before[k] = change[k]


@kernel
def advance(work: Array, control: Array, gradient: Array, terms: Terms, coupled: object) -> float:
    """Use ∇f at the trial point. Return the length of the step if that completes one, else 0.

    `coupled` is None where the Jacobian's diagonal serves, which also spares compiling the rest.
    """
    state, flat, trial = control[0], work.reshape(LAYERS, -1), work[TRIAL]
    order, motion = state.order, motion_at(trial, gradient, terms)
    gain, correction = _GAINS[order, 1], motion.velocity.reshape(-1)
    gamma, change, slope = state.length / gain, flat[_CHANGE], flat[_NEXT + 1]
    for k in range(len(correction)):
        correction[k] = gamma * correction[k] - slope[k] * (1 / gain) - change[k]
    solved = False
    if coupled is not None:
        for j in range(len(trial)):
            solved |= -gamma * motion.mixing[j, j] > _STIFF
        if solved:
            solve_coupled(motion.velocity, gamma, trial, gradient, motion, terms)
    if not solved:
        solve_diagonal(motion.velocity, gamma, trial, motion, terms)
    size = size_of(correction, flat[WEIGHTS])
    for k in range(len(correction)):
        change[k] += correction[k]
        flat[TRIAL, k] = flat[_NEXT, k] + change[k]
    if state.iterations:
        state.contraction = max(0.2 * state.contraction, size / state.correction)
    else:  # distrust an old estimate a little more at each step, until it is measured again
        state.contraction = min(1.1 * state.contraction + 1e-3, _UNKNOWN_CONTRACTION)
    state.iterations, state.correction = state.iterations + 1, size
    error, done = size_of(change, flat[WEIGHTS]) / (order + 1), 0.0
    converged = size * min(1.0, 1.5 * state.contraction) <= _CONVERGED
    if converged and error <= 1:
        done = state.length
        accept(work, control, error)
    elif error < 10 and not converged and state.iterations < _MOST_ITERATIONS:
        return 0.0
    else:
        state.failures, state.held = state.failures + 1, 0
        state.length *= min(growth(error, order), 0.9 if converged else 0.5)
        state.order = max(order - (state.failures > 1), 1)
        state.contraction = min(state.contraction, _UNKNOWN_CONTRACTION)
    predict(work, control)
    return done


@kernel
def interpolate(work: Array, control: Array, back: float) -> Array:
    """The columns a share `back` of the last step before its end."""
    result = np.zeros(work.shape[1:])
    flat, values = work.reshape(LAYERS, -1), result.reshape(-1)
    for q in range(control[0].last_order, -1, -1):
        for k in range(len(values)):
            values[k] = flat[LAST + q, k] - back * values[k]
    return result
