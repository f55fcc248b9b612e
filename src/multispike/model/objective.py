"""The risk (1.3) for unit estimators U = X/√N, with the spikes on the first r axes.

    R/N = Σⱼ μⱼ f(uⱼ)/√(MN) − Σᵢⱼ λᵢμⱼ mᵢⱼ^p,
    F[:, j] = p μⱼ Σᵢ λᵢ mᵢⱼ^(p−1) vᵢ/√N − μⱼ ∇f(uⱼ)/√(MN).

Arrays called `columns` hold Uᵀ, one estimator per row. Correlations are always [spike, estimator].
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from multispike.kernels.geometry import Terms, fill_correlations
from multispike.kernels.linear import cholesky
from multispike.model.spiked import Model
from multispike.support.arrays import Array


@dataclass(frozen=True, eq=False)
class Objective:
    order: int
    couplings: Array  # (r, k): p·λᵢμⱼ
    noise_weights: Array  # (k,): μⱼ/√(MN)
    spikes: Array  # row i is vᵢ/√N, on the first r axes or in true coordinates

    @classmethod
    def of(cls, model: Model) -> "Objective":
        scale = math.sqrt(model.samples) * math.sqrt(model.dimension)
        weights = np.array(model.weights) / scale
        return cls(model.order, model.couplings, weights, spike_coordinates(model))

    def scaled(self, *, signal: float | Array = 1.0, noise: float | Array = 1.0) -> "Objective":
        """With its two parts multiplied, entry by entry if need be. `signal=0` is pure noise."""
        couplings, weights = signal * self.couplings, noise * self.noise_weights
        return replace(self, couplings=couplings, noise_weights=weights)

    @cached_property
    def terms(self) -> Terms:
        used = self.spikes != 0
        first_axes, end_axes = used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)
        parts = self.couplings, self.noise_weights, self.spikes
        couplings, weights, spikes = (np.array(each, float, order="C") for each in parts)
        return Terms(self.order, couplings, weights, spikes, first_axes, end_axes)

    def correlations(self, columns: Array) -> Array:
        result = np.empty(self.couplings.shape)
        fill_correlations(result, np.ascontiguousarray(columns), self.terms)
        return result

    def risk(self, correlations: Array, noise_values: Array) -> Array:
        """R/N from the correlations (..., r, k) and from f at each estimator (..., k)."""
        signal = (self.couplings * correlations**self.order).sum((-2, -1)) / self.order
        return (self.noise_weights * noise_values).sum(-1) - signal


def spike_coordinates(model: Model) -> Array:
    """The Cholesky factor of the overlaps, whose rows are the unit spikes."""
    spikes = np.eye(model.rank)
    if model.spike_overlaps is not None:
        cholesky(np.array(model.spike_overlaps), spikes, 0)
    return spikes
