"""Tensors with known spikes, for the tests of fitting."""

import itertools
import math

import helpers
import numpy as np
from scipy import stats


def planted_tensor(dimension, order, weights, noise=0.0, seed=0, cosine=0.0):
    """As `helpers.planted_tensor`, with this cosine between each pair of spikes."""
    tensor, spikes = helpers.planted_tensor(dimension, order, 0 * np.array(weights), noise, seed)
    spikes = spikes @ np.linalg.cholesky((1 - cosine) * np.eye(len(weights)) + cosine).T
    for weight, spike in zip(weights, spikes.T, strict=True):
        tensor += weight * math.prod(np.ix_(*[spike] * order))
    return tensor, spikes


def symmetrised(tensor):
    orders = itertools.permutations(range(tensor.ndim))
    return sum(map(tensor.transpose, orders)) / math.factorial(tensor.ndim)


def moment(samples):
    """The third."""
    return (samples.T[:, None] * samples.T) @ samples / len(samples)


def at_most(count, trials, rate):
    """Whether a count is compatible with this rate."""
    return stats.binomtest(int(count), trials, rate, alternative="greater").pvalue > 1e-3
