"""Least squares for spikes at any angles, by Levenberg–Marquardt.

A step takes one pass over the tensor. Its normal equations involve only the spikes.
"""

from dataclasses import replace

import numpy as np

from multispike.fitting.residual import ROUNDING, Residual, Spikes, unit
from multispike.support.arrays import Array

_CANCELLING = -0.95  # the cosine between two weighted terms
_UNDETERMINED = 1e6  # a weight's variance, over that of a lone spike


def rough(residual: Residual, rows: Array, most: int = 30) -> Spikes:
    """`refine` just far enough to compare the gain with the floor, whose square exceeds N."""
    return refine(residual, rows, min(most, 30), 0.02 * residual.dimension)


def refine(residual: Residual, rows: Array, most: int, tolerance: float = 1e-3) -> Spikes:
    """The nearby spikes that leave the least of `residual`.

    Stops when the next step would gain under `tolerance` noise variances, after `most` steps, or
    when two spikes start to cancel.
    """
    if not len(rows):
        return Spikes(rows, np.zeros(0), residual.taken.missed)
    order, whole, damping = residual.order, residual.tensor.square, 1e-6
    freedom = max(residual.freedom(len(rows) + len(residual.taken)), 1)
    spikes, slope = _weigh(residual, rows)
    for iteration in range(1, most + 1):
        step = _gauss_newton(spikes.rows, slope, order, damping, 1e-3)[0]
        negligible = max(tolerance * spikes.missed / freedom, (ROUNDING / 10) ** 2 * whole)
        if order * np.vdot(step, slope) <= negligible and damping < 1e-2:
            return replace(spikes, iterations=iteration)
        moved = spikes.weights[:, None] * spikes.rows + step
        moved = np.where(moved.any(axis=1, keepdims=True), moved, spikes.rows)
        trial, trial_slope = _weigh(residual, unit(moved))
        if trial.missed <= spikes.missed + _uncertainty(residual, spikes.missed):
            spikes, slope, damping = trial, trial_slope, max(damping / 5, 1e-9)
            if cancelling(spikes, order):
                break
        elif damping > 100:  # not even a short step downhill gains, so the slope is rounding
            return replace(spikes, iterations=iteration)
        else:
            damping = max(10 * damping, 1e-3)
    return replace(spikes, iterations=iteration, converged=False)


def cancelling(spikes: Spikes, order: int) -> bool:
    """Whether two terms all but cancel, as they do when no best fit exists and weights diverge."""
    signs = np.sign(spikes.weights)
    cosines = np.outer(signs, signs) * (spikes.rows @ spikes.rows.T) ** order
    return bool((cosines < _CANCELLING).any())


def own_gains(spikes: Spikes, order: int) -> Array:
    """What the fit would lose without each spike, if the others could change only their weights."""
    return spikes.weights**2 / np.linalg.pinv((spikes.rows @ spikes.rows.T) ** order).diagonal()


def influence(rows: Array, order: int) -> Array:
    """How the weights of a least-squares fit answer a small change E of the tensor.

    Weight j changes by the sum over i of influence[j, i]·E(rows[i], …, rows[i], ·). That allows
    for the turning of the spikes, so it ignores all that a small turn of any spike could explain.
    It is zero for a weight that the fit does not determine, as of four spikes in three dimensions.
    """
    basis, inside = np.linalg.qr(rows.T)  # nothing outside the span matters
    picks = np.eye(len(rows))[:, :, None] * inside.T
    solution, solved = _gauss_newton(inside.T, picks, order, 1e-12, 1e-8)
    solved &= order * (solution * picks).sum((1, 2), keepdims=True) < _UNDETERMINED
    return order * (solution * solved) @ basis.T


def _weigh(residual: Residual, rows: Array) -> tuple[Spikes, Array]:
    """These rows with their best weights, and the images of what they leave."""
    (values, images), cosines = residual.contract(rows), rows @ rows.T
    weights = np.linalg.lstsq(cosines**residual.order, values, rcond=ROUNDING)[0]
    spikes = Spikes(rows, weights, residual.taken.missed - weights @ values)
    if not _uncertainty(residual, spikes.missed):
        spikes = replace(spikes, missed=residual.minus(spikes).powers[0])
    return spikes, images - cosines ** (residual.order - 1) * weights @ rows


def _uncertainty(residual: Residual, missed: float) -> float:
    """The rounding in `missed` when it is a difference of float32 sums, or 0 if that would be too
    coarse beside the noise that one spike takes up, so that it must be summed afresh."""
    rounding = ROUNDING / 10 * residual.tensor.square
    coarse = rounding > 0.05 * missed * residual.dimension / residual.freedom(0)
    return 0.0 if coarse else rounding


def _gauss_newton(
    rows: Array, slopes: Array, order: int, damping: float, tolerance: float
) -> tuple[Array, Array]:
    """The change in each weight times its row, for one slope or a stack of them, and whether each
    met the `tolerance`. By preconditioned conjugate gradients; SciPy's take one slope at a time."""
    cosines = rows @ rows.T
    direct = cosines ** (order - 1) + damping * np.eye(len(rows))
    cross, inverse = (order - 1) * cosines ** (order - 2), np.linalg.inv(direct)

    def dot(first: Array, second: Array) -> Array:
        return (first * second).sum((-2, -1), keepdims=True)

    change, left, way = np.zeros_like(slopes), slopes, inverse @ slopes
    size = dot(left, way)
    goal, tiny = tolerance**2 * size, np.finfo(float).tiny
    for _ in range(100 + 5 * len(rows)):
        if not (going := size > goal).any():
            break
        image = direct @ way + (cross * (rows @ way.swapaxes(-1, -2))) @ rows
        length = going * size / np.where(going, dot(way, image) + tiny, 1)
        change, left = change + length * way, left - length * image
        eased = inverse @ left
        size, before = dot(left, eased), size
        way = eased + size / (before + tiny) * way
    return change, size <= goal
