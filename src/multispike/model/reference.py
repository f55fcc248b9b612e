"""A plain float64 implementation of (1.3) and (1.6) on an unsymmetrised tensor.

It shares no code with the simulator, which the tests and the claims hold against it.
"""

import numpy as np
from scipy.integrate import solve_ivp

from multispike.model.spiked import Model
from multispike.support.arrays import Array


def noise_gradient(tensor: Array, points: Array) -> Array:
    """The gradient of ⟨W, x^⊗p⟩ at each column x of `points`."""
    gradient = np.zeros(points.shape)
    for free in range(tensor.ndim):
        for column, x in enumerate(points.T):
            part = tensor
            for _ in range(free):
                part = x @ part.reshape(len(x), -1)
            for _ in range(tensor.ndim - 1 - free):
                part = part.reshape(-1, len(x)) @ x
            gradient[:, column] += part
    return gradient


def _noise_weights(model: Model) -> Array:
    return np.array(model.weights) / np.sqrt(model.samples * model.dimension ** (model.order - 1.0))


def risk(model: Model, tensor: Array, spikes: Array, point: Array) -> float:
    """R of (1.3)."""
    values = (point * noise_gradient(tensor, point)).sum(0) / model.order
    signal = (
        np.outer(model.snrs, model.weights) * (spikes.T @ point / model.dimension) ** model.order
    )
    return float(_noise_weights(model) @ values - model.dimension * signal.sum())


def force(model: Model, tensor: Array, spikes: Array, point: Array) -> Array:
    """Minus the Euclidean gradient of R."""
    powers = (spikes.T @ point / model.dimension) ** (model.order - 1)
    signal = model.order * spikes @ (np.outer(model.snrs, model.weights) * powers)
    return signal - _noise_weights(model) * noise_gradient(tensor, point)


def tangent_part(point: Array, vector: Array) -> Array:
    """The projection in (1.6)."""
    gram = point.T @ vector
    return vector - point @ (gram + gram.T) / (2 * len(point))


def nearest_point(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return np.sqrt(len(matrix)) * left @ right


def velocity(model: Model, tensor: Array, spikes: Array, point: Array) -> Array:
    """dX/dt of (1.5): minus the Riemannian gradient (1.6)."""
    return tangent_part(point, force(model, tensor, spikes, point))


def path(
    model: Model, tensor: Array, spikes: Array, start: Array, times: Array, tolerance: float = 1e-10
) -> Array:
    """X at `times`, of shape (T, N, r), by an explicit Runge–Kutta method."""

    def retracted(state: Array) -> Array:  # (1.6) is unstable off the manifold
        return nearest_point(state.reshape(start.shape))

    solution = solve_ivp(
        lambda _, state: velocity(model, tensor, spikes, retracted(state)).ravel(),
        (0, times[-1]),
        start.ravel(),
        method="DOP853",
        t_eval=times,
        rtol=tolerance,
        atol=tolerance,
    )
    if not solution.success:
        raise RuntimeError(f"the reference solver gave up: {solution.message}")
    return np.array([retracted(state) for state in solution.y.T])
