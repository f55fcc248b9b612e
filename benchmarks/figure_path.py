"""Figure 1's path on a stored tensor, and the accuracy that its peers are held to."""

import math

import numpy as np

import multispike as ms

MODEL = ms.Model(1000, 3, (3, 2, 1), 1000)
SEED = 0
TIMES = np.linspace(0, 60, 601)
PEER_TOLERANCES = (1e-3, 1e-4, 1e-5, 1e-6, 1e-7)


def ours(device, **options):
    return ms.simulate(MODEL, seed=SEED, noise="stored", device=device, times=TIMES, **options)


def tight_correlations(device):
    return ours(device, tolerance=1e-8, noise_tolerance=0).correlations


def unit_start(model=MODEL):
    return [each / math.sqrt(model.dimension) for each in ms.sample_start(model, seed=SEED)]


def cheapest_peer(solve, tight, our_error):
    """The loosest solve that matches our error, or 1e-3 if that is kinder to the peer."""
    for tolerance in PEER_TOLERANCES:
        correlations, cost = solve(tolerance)
        error = np.abs(correlations - tight).max()
        if error <= max(our_error, 1e-3):
            break
    return error, cost
