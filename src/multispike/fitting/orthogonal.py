"""Orthonormal spikes, which maximise Σⱼ T(uⱼ)². T(u) = ⟨T, u^⊗p⟩ is also the weight."""

from dataclasses import replace

import numpy as np

from multispike.fitting.residual import ROUNDING, Residual, Spikes
from multispike.fitting.search import orthogonal_search
from multispike.model.stiefel import polar
from multispike.support.arrays import Array

_TOLERANCE = 1e-5  # on the last step of a unit vector


def orthogonal_spikes(whole: Residual, rank: int, rng: np.random.Generator, most: int) -> Spikes:
    """Search for one spike after another, then polish them together."""
    if not rank:
        return whole.taken
    found = whole.taken.rows
    while len(found) < rank:
        found = np.vstack([found, orthogonal_search(whole, found, rank, rng)])
    return polish(whole, found, most)


def polish(whole: Residual, rows: Array, most: int) -> Spikes:
    """Shifted polar steps on orthonormal rows. The shift grows when a step fails to climb."""
    shift, converged, iterations = 0.0, False, 0
    weights, images = whole.contract(rows)
    while iterations < most and not converged:
        iterations += 1
        rounding = ROUNDING * max(np.abs(weights).max(), ROUNDING)
        anchor = shift * weights**2 + rounding**2
        moved = polar(weights[:, None] * images + anchor[:, None] * rows)
        steps = (1 + shift) * np.linalg.norm(moved - rows, axis=1)
        new_weights, new_images = whole.contract(moved)
        if new_weights @ new_weights < (1 - ROUNDING) * (weights @ weights):
            shift = max(2 * shift, 0.25)
            converged = shift > 1 / ROUNDING  # not even a step within rounding climbs
            continue
        rows, weights, images = moved, new_weights, new_images
        converged = bool((np.abs(weights) * (steps - _TOLERANCE) <= rounding).all())
    spikes = Spikes(rows, weights, 0.0, iterations, converged)
    return replace(spikes, missed=whole.minus(spikes).powers[0])
