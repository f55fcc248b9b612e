"""What the paper predicts from the start alone."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from multispike.model.spiked import Model
from multispike.support.arrays import Array, finite_array

Pair = tuple[int, int]

LONGEST_NOISE_TIME = 30  # λ₁t/√M; the cost of lazy noise grows with it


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
    """I₀ of (1.9): λᵢλⱼmᵢⱼ^(p−2) where that is positive, else 0."""
    return np.maximum(np.outer(model.snrs, model.snrs) * correlations ** (model.order - 2), 0)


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
    """When each predicted pair is due."""
    times = predicted_times(model, correlations)
    return [float(times[pair]) for pair in predicted_pairs(model, correlations)]


def horizon(model: Model, correlations: Array, *, noisy: bool) -> float:
    """The default length of a run: long enough for the predicted pairs and a typical straggler."""
    order, snrs = model.order, np.unique([snr for snr in model.snrs if snr])
    if not snrs.size:
        return 1.0  # nothing moves
    if order == 2:
        # Two estimators sort themselves at the rate (λᵢ − λⱼ)². For nearly equal SNRs that takes
        # more steps than a default should.
        sorting = np.maximum(np.diff(snrs) ** 2, 1e-3 * snrs[1:] ** 2)
        slowest = min([2 * snrs[0] ** 2, *sorting])
        typical = (math.log(model.dimension) + 10) / slowest
    else:
        typical = 10 * model.dimension ** (order / 2 - 1) / (order * (order - 2) * snrs[0] ** 2)
    due = [time for time in selection_times(model, correlations) if time < math.inf]
    longest = LONGEST_NOISE_TIME * math.sqrt(model.samples) / snrs[-1] if noisy else math.inf
    return float(min(max(typical, 2 * max(due, default=0)), longest))


def threshold_energy(order: int) -> float:
    """H₀/N at which the noise-only flow ages, for λ = 1."""
    return -2 * math.sqrt((order - 1) / order)


def ground_energy(order: int) -> float:
    """The limit of min H₀/N for λ = 1 and p ≥ 3: the spherical p-spin model's ground state."""
    z = brentq(lambda z: (1 + z) * math.log1p(z) / z**2 - 1 / z - 1 / order, 1e-3, 1e6)
    return -(order + z) / math.sqrt(order * (1 + z))
