"""The gradient flow (1.5), (1.6) of the risk (1.3), for unit columns U = X/√N.

With the spikes on the first r axes, the correlations m are the top block of U, and

    dU/dt = F − U·A + U·(S ∘ (UᵀU − I)),    A = (UᵀF + FᵀU)/2,
    F[:, j] = p λⱼ Σᵢ λᵢ mᵢⱼ^(p−1) eᵢ − λⱼ ∇f(uⱼ)/√(MN).

The last term vanishes on the manifold. Without it the manifold repels wherever A is negative. Its
weights S also make the stiff part of the Jacobian nearly diagonal, so that the solver's linear
algebra costs O(r) per row. Arrays called `columns` hold Uᵀ: one estimator per row.
"""

import math
from dataclasses import dataclass

import numpy as np

from multispike.kernels.velocity import velocity
from multispike.model.spiked import Model
from multispike.support.arrays import Array


@dataclass(frozen=True)
class Dynamics:
    order: int
    couplings: Array  # p λᵢ λⱼ
    noise_weights: Array  # λⱼ / √(MN)

    @classmethod
    def of(cls, model: Model) -> "Dynamics":
        scale = math.sqrt(model.samples) * math.sqrt(model.dimension)
        return cls(model.order, model.couplings, np.array(model.snrs) / scale)

    def velocity(self, columns: Array, gradient: Array, rates: Array) -> Array:
        """dU/dt given ∇f. Also fills the (r, r + 1) array `rates` for `jacobian_diagonal`."""
        return velocity(columns, gradient, self.couplings, self.noise_weights, self.order, rates)

    def risk(self, correlations: Array, noise_values: Array) -> Array:
        """R/N from the correlations (..., r, r) and from f at each estimator (..., r)."""
        signal = (self.couplings * correlations**self.order).sum((-2, -1)) / self.order
        return (self.noise_weights * noise_values).sum(-1) - signal


def jacobian_diagonal(rates: Array, width: int) -> Array:
    """The diagonal of the Jacobian, less the noise's Hessian, which would cost tensor passes."""
    rank = len(rates)
    diagonal = np.repeat(rates[:, rank:], width, axis=1)
    diagonal[:, :rank] = rates[:, :rank]
    return diagonal
