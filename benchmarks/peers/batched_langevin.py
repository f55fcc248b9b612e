"""Many dense Euler chains at once on one small tensor of order 3, in plain NumPy."""

import itertools
import math

import numpy as np


def final_correlations(model, tensor, temperature, t_end, steps, count, rng):
    """m as [chain, spike, estimator], from uniform starts. The spikes are the first axes."""
    dimension, rank, length = model.dimension, model.rank, t_end / steps
    shape, weights = (model.estimators, dimension, count), np.array(model.weights)[:, None, None]
    summed = sum(tensor.transpose(axes) for axes in itertools.permutations(range(3))) / 2
    pushing = summed.reshape(dimension, -1) / math.sqrt(model.samples * dimension)
    snrs = np.array(model.snrs)[:, None]
    u = np.linalg.qr(rng.standard_normal(shape[::-1])).Q * rng.choice([-1, 1], (count, 1, shape[0]))
    u = u.T.copy()

    def along(rows):
        products = np.einsum("jnc,knc->jkc", rows, u)
        return np.einsum("jkc,knc->jnc", products + products.swapaxes(0, 1), u) / 2

    for _ in range(steps):
        force = -pushing @ (u[:, :, None] * u[:, None]).reshape(len(u), -1, count)
        force[:, :rank] += 3 * snrs * u[:, :rank] ** 2
        kick = math.sqrt(2 * temperature * length / dimension) * rng.standard_normal(shape)
        move = length * weights * force + kick
        u = u + move - along(move)
        for _ in range(2):
            u = 1.5 * u - along(u) / 2
    return u[:, :rank].T
