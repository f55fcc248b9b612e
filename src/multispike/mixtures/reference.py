"""The textbook loss and gradient in 50-digit arithmetic, to hold the real ones against."""

import itertools

import numpy as np
from mpmath import mp

from multispike.mixtures.mixture import Mixture
from multispike.support.arrays import Array

_REACH = 13.0  # the tails beyond it weigh 1e-37


def high_precision(teacher: Mixture, student: Mixture, spacing: float) -> tuple[float, Array]:
    """E[log(p*/p)] and −E[ψᵢ(X − μᵢ)] by the trapezoid rule, for one or two dimensions."""
    with mp.workdps(50):
        exact = np.vectorize(mp.mpf, otypes=[object])
        axes = [
            exact(np.arange((each.min() - _REACH) // spacing, (each.max() + _REACH) // spacing))
            * spacing
            for each in teacher.means.T
        ]

        def terms(mixture: Mixture) -> Array:
            """Weight × density of each component on the grid, from one factor per axis."""
            weights = exact(mixture.weights)
            product = (weights / weights.sum())[:, None]
            for axis, centres in zip(axes, exact(mixture.means).T, strict=True):
                factor = np.vectorize(mp.npdf)(axis, centres[:, None]) * spacing
                product = (product[:, :, None] * factor[:, None]).reshape(len(weights), -1)
            return product

        true, parts = terms(teacher).sum(0), terms(student)
        ratio = true / parts.sum(0)
        flow, nodes = parts * ratio, np.array(list(itertools.product(*axes)))
        gradient = flow.sum(1)[:, None] * exact(student.means) - flow @ nodes
        return float(true @ np.vectorize(mp.log)(ratio)), gradient.astype(float)
