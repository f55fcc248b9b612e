"""`fit` against TensorLy's symmetric power iteration, on the same tensors."""

import functools
import itertools

import numpy as np
from tensorly.decomposition import symmetric_parafac_power_iteration

import multispike as ms
from benchmarks.timing import duration, median_times, show, timed

SHAPE = np.array([1.5, 1.25, 1.0])  # weights, over the SNR times √N
TRIALS = 10


def spiked(dimension, snr, seed):
    """Symmetrised, as TensorLy needs."""
    rng = np.random.default_rng(seed)
    spikes = ms.sample_stiefel(dimension, 3, seed=rng) / dimension**0.5
    noise = rng.standard_normal((dimension,) * 3)
    noise = sum(map(noise.transpose, itertools.permutations(range(3)))) / 6
    weights = snr * dimension**0.5 * SHAPE
    return noise + np.einsum("r,ir,jr,kr->ijk", weights, *[spikes] * 3, optimize=True), spikes


def ours(tensor):
    return ms.fit(tensor, 3, device="cpu").spikes


def peer(tensor):
    np.random.seed(0)  # noqa: NPY002 (TensorLy draws from the global stream)
    return symmetric_parafac_power_iteration(tensor, 3)[1]


def found(estimates, spikes):
    return int((np.abs(estimates.T @ spikes).max(axis=0) > 0.8).sum())


def main():
    tensor, spikes = spiked(300, 5, seed=100)
    (new,), (old, theirs) = (
        median_times([functools.partial(ours, tensor)]),
        timed(lambda: peer(tensor)),
    )
    rows = [
        ("multispike", duration(new), found(ours(tensor), spikes), f"{old / new:.0f}× faster"),
        ("TensorLy", duration(old), found(theirs, spikes), ""),
    ]
    show("Fitting three spikes at N = 300", ("", "Time", "Spikes found", "Ratio"), rows)

    snrs = (1.25, 1.5, 1.75, 2, 2.5, 3, 4)
    counts = np.zeros((2, len(snrs)), int)
    for (column, snr), trial in itertools.product(enumerate(snrs), range(TRIALS)):
        tensor, spikes = spiked(80, snr, seed=200 + trial)
        counts[:, column] += [found(method(tensor), spikes) for method in (ours, peer)]
    rows = [("multispike", *counts[0]), ("TensorLy", *counts[1])]
    show(
        f"Spikes found of {3 * TRIALS}, at N = 80",
        ("Weakest weight over √N", *map(str, snrs)),
        rows,
    )
