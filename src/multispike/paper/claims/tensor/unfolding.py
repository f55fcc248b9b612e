"""The spectral estimate from the unfolded mean observation, for one spike, without the tensor.

In units of the noise, the unfolding is an N × N^(p−1) standard normal matrix plus a rank-one term
of size λ√(NM). Golub and Kahan's bidiagonalisation, begun at the spike, leaves independent χ
entries of which only the first is non-central.
"""

import numpy as np
from scipy.linalg import eigh_tridiagonal

from multispike.model.spiked import Model

_ROWS = 400  # an eigenvector with |m| ≥ 1/2 falls by 13% or more a row


def unfolding_correlation(model: Model, rng: np.random.Generator) -> float:
    """|m| of the top left singular vector. A value near zero is only known to be near zero."""
    (snr,), places = model.snrs, np.arange(min(model.dimension, _ROWS))
    columns = float(model.dimension) ** (model.order - 1)
    across, down = rng.chisquare(columns - places), rng.chisquare(model.dimension - places[1:])
    across[0] = rng.noncentral_chisquare(columns, snr**2 * model.dimension * model.samples)
    diagonal, beside = across - columns + np.append(0, down), np.sqrt(across[:-1] * down)
    top = eigh_tridiagonal(diagonal, beside, select="i", select_range=(places[-1], places[-1]))[1]
    return float(abs(top[0, 0]))
