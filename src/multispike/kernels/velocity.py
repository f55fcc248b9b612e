"""The right-hand side of the flow. See `multispike.model.objective` for the equation."""

import numpy as np

from multispike.kernels.compiler import inline, kernel
from multispike.kernels.linear import add_product, overlaps, power
from multispike.support.arrays import Array


@inline
def forces(
    columns: Array, gradient: Array, couplings: Array, noise_weights: Array, order: int
) -> Array:
    """F: minus the Euclidean gradient of the risk."""
    force = np.zeros(columns.shape)
    for j in range(len(columns)):
        for k in range(min(gradient.shape[1], columns.shape[1])):
            force[j, k] = -noise_weights[j] * gradient[j, k]
        for i in range(len(columns)):
            force[j, i] += couplings[i, j] * power(columns[j, i], order - 1)
    return force


@kernel
def velocity(
    columns: Array,
    gradient: Array,
    couplings: Array,
    noise_weights: Array,
    order: int,
    rates: Array,
) -> Array:
    """dU/dt. Row j of `rates` gets the Jacobian's diagonal: r on top, then one for the rest."""
    rank = len(columns)
    force = forces(columns, gradient, couplings, noise_weights, order)
    pull, gram = overlaps(columns, force, rank), overlaps(columns, columns, rank)
    bounds = np.zeros(rank)  # Gershgorin: A is at least diag(bounds)
    for j in range(rank):
        for k in range(rank):
            bounds[j] += pull[j, j] if j == k else -abs(pull[j, k] + pull[k, j]) / 2
    mixing = np.empty((rank, rank))
    for j in range(rank):
        for i in range(rank + 1):
            rates[j, i] = -pull[j, j]
        for k in range(rank):
            restoring = (bounds[j] + bounds[k] - max(abs(bounds[j]), abs(bounds[k]))) / 2
            mixing[j, k] = restoring * (gram[j, k] - (j == k)) - (pull[j, k] + pull[k, j]) / 2
            for i in range(rank):
                m = columns[k, i]
                slope = (order - 1) * couplings[i, j] * power(columns[j, i], order - 2)
                change = m * m * restoring - m * (force[k, i] + m * slope) / 2
                rates[j, i] += slope + 2 * change if j == k else change
    add_product(force, mixing, columns, (0, rank), (0, columns.shape[1]))
    return force
