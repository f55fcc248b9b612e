"""The order-3 flow as one would write it with a dense tensor, in any array library."""

import numpy as np

from multispike.kernels.monomials import weigh
from multispike.model import starts
from multispike.tensors.form import gaussian_coefficients


def symmetric_tensor(dimension, seed):
    """The seed's stored noise, already symmetrised, in float32: the peers' best case."""
    tensor = np.empty((dimension,) * 3, np.float32)
    for i in range(dimension):
        slab = gaussian_coefficients(starts.noise_key(seed), 3, i, i + 1)
        roots, face = np.ones(len(slab)), np.zeros((i + 1, i + 1), np.float32)
        weigh(roots, 3, i)
        below, above = np.tril_indices(i + 1)
        face[below, above] = face[above, below] = slab / roots**2
        tensor[i, : i + 1, : i + 1] = tensor[: i + 1, i, : i + 1] = face
        tensor[: i + 1, : i + 1, i] = face
    return tensor


def products(xp):
    """Ways to get the gradient at the columns of x. Benchmarks take the fastest."""

    def wide(tensor, x):
        halves = (x.T @ tensor.reshape(len(x), -1)).reshape(-1, len(x), len(x))
        return 3 * (halves @ x.T[:, :, None])[:, :, 0].T

    def tall(tensor, x):
        halves = (tensor.reshape(-1, len(x)) @ x).reshape(len(x), len(x), -1)
        return 3 * xp.einsum("ijr,jr->ir", halves, x)

    def batched(tensor, x):
        return 3 * xp.einsum("irk,kr->ir", x.T @ tensor, x)

    return [wide, tall, batched]


def langevin_step(xp, model, method, product, tensor, spikes, u, normal):
    snrs = xp.asarray(model.snrs, u.dtype)
    force = spikes @ (3 * xp.outer(snrs, snrs) * (spikes.T @ u) ** 2)
    force -= product(tensor, u) * snrs / (model.samples * model.dimension) ** 0.5
    kick = (2 * method.temperature * method.step / model.dimension) ** 0.5
    move = method.step * force + kick * normal
    gram = u.T @ move
    move += u - u @ (gram + gram.T) / 2
    values, vectors = xp.linalg.eigh(move.T @ move)
    return move @ (vectors / xp.sqrt(values)) @ vectors.T


def velocity(xp, model, spikes, noise_gradient, u):
    """dU/dt for unit columns. The last term vanishes on the manifold and halves the stiffness."""
    snrs = xp.asarray(model.snrs)
    force = spikes @ (3 * xp.outer(snrs, snrs) * (spikes.T @ u) ** 2)
    force -= noise_gradient * snrs / (model.samples * model.dimension) ** 0.5
    gram = u.T @ force
    multiplier, excess = (gram + gram.T) / 2, u.T @ u - xp.eye(len(gram))
    return force - u @ (
        multiplier - excess * xp.minimum(gram.diagonal(), gram.diagonal()[:, None]) / 2
    )


def jacobian(model, spikes, noise_gradient, u):
    """Of `velocity` in u.ravel(), near the manifold. The noise's Hessian would save no calls."""
    (dimension, size), snrs = u.shape, np.asarray(model.snrs)
    couplings, noise_weights = 3 * np.outer(snrs, snrs), snrs / (model.samples * dimension) ** 0.5
    correlations = spikes.T @ u
    force = spikes @ (couplings * correlations**2) - noise_gradient * noise_weights
    gram = u.T @ force
    restoring = np.minimum(gram.diagonal(), gram.diagonal()[:, None]) / 2
    result = np.kron(np.eye(dimension), -(gram + gram.T) / 2).reshape(*u.shape, *u.shape)
    for j in range(size):  # the response to moving column j
        hessian = 2 * spikes * (couplings * correlations)[:, j] @ spikes.T
        turns = (u * restoring[j] - (force + hessian @ u) / 2).T
        result[..., j] += u[:, j, None, None] * turns
        result[:, j, :, j] += hessian + u @ turns
    return result.reshape(u.size, u.size)
