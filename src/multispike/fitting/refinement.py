"""Least squares for spikes at any angles, by Levenberg–Marquardt.

A step takes one pass over the tensor. Its normal equations involve only the spikes.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from multispike.fitting.residual import ROUNDING, Residual, Spikes, unit
from multispike.support.arrays import Array

_CANCELLING = -0.95  # the cosine between two weighted terms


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
        step = _gauss_newton(spikes.rows, slope, order, damping)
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


def _gauss_newton(rows: Array, slope: Array, order: int, damping: float) -> Array:
    """The change in each weight times its row, by preconditioned conjugate gradients."""
    cosines = rows @ rows.T
    direct = cosines ** (order - 1) + damping * np.eye(len(rows))
    cross, inverse = (order - 1) * cosines ** (order - 2), np.linalg.inv(direct)

    def normal(flat: Array) -> Array:
        change = flat.reshape(rows.shape)
        return direct @ change + (cross * (rows @ change.T)) @ rows

    shape = (rows.size, rows.size)
    matrix = LinearOperator(shape, normal, dtype=float)
    nearly = LinearOperator(shape, lambda flat: inverse @ flat.reshape(rows.shape), dtype=float)
    return cg(matrix, slope.ravel(), rtol=1e-3, maxiter=100, M=nearly)[0].reshape(rows.shape)
