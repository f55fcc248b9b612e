"""What the paper predicts from the start alone."""

import math

import numpy as np
import scipy
from numpy.typing import ArrayLike

from multispike.model.spiked import Model
from multispike.support.arrays import Array, finite_array

Pair = tuple[int, int]


def greedy_selection(matrix: ArrayLike) -> list[Pair]:
    """Definition 1.3: take the largest entry in absolute value, strike its row and column, repeat.

    Pairs are (row, column), counted from 0. The selection ends when only zeros are left, and ties
    go to the lowest index.
    """
    sizes = np.abs(finite_array("matrix", matrix))
    if sizes.ndim != 2:
        raise ValueError(f"matrix must have two axes, not shape {sizes.shape}")
    pairs = []
    while sizes.any():
        row, column = divmod(int(sizes.argmax()), sizes.shape[1])
        pairs.append((row, column))
        sizes[row] = sizes[:, column] = 0
    return pairs


def initialization_matrix(model: Model, correlations: Array) -> Array:
    """I₀ of (1.9): λᵢμⱼmᵢⱼ^(p−2) where that is positive, else 0."""
    return np.maximum(np.outer(model.snrs, model.weights) * correlations ** (model.order - 2), 0)


def predicted_pairs(model: Model, correlations: Array) -> list[Pair]:
    return greedy_selection(initialization_matrix(model, correlations))


def predicted_times(model: Model, correlations: Array, level: float = 1.0) -> Array:
    """When each correlation would reach `level` on its own under (1.12); infinite if never."""
    order, rates = model.order, model.order * initialization_matrix(model, correlations)
    share = np.minimum(np.abs(correlations) / level, 1)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        climb = -np.log(share) if order == 2 else (1 - share ** (order - 2)) / (order - 2)
        return np.where(rates > 0, climb / rates, math.inf)


def selection_times(model: Model, correlations: Array) -> list[float]:
    """When each predicted pair should arrive."""
    times = predicted_times(model, correlations)
    return [float(times[pair]) for pair in predicted_pairs(model, correlations)]


def has_complete_selection(model: Model, correlations: Array) -> bool:
    """Whether the greedy selection has min(r, k) pairs, all predicted before t = 10·N^((p−2)/2)."""
    times, latest = (
        selection_times(model, correlations),
        10 * model.dimension ** (model.order / 2 - 1),
    )
    return len(times) == min(correlations.shape) and max(times) < latest


def threshold_energy(order: int) -> float:
    """H₀/N at which the noise-only flow ages, for λ = 1."""
    return -2 * math.sqrt((order - 1) / order)


def ground_energy(order: int) -> float:
    """The limit of min H₀/N for λ = 1 and p ≥ 3: the spherical p-spin model's ground state."""
    z = scipy.optimize.brentq(
        lambda z: (1 + z) * math.log1p(z) / z**2 - 1 / z - 1 / order, 1e-3, 1e6
    )
    return -(order + z) / math.sqrt(order * (1 + z))
