"""Default runs of random models, each in a process of its own, against a minute and 1 GB."""

import multiprocessing
import resource
import time
from collections import defaultdict

import numpy as np

import multispike as ms
from benchmarks.timing import duration, show
from multispike.noise.asymptotic import smallest_dimension
from multispike.simulation.choice import lazy_is_sure

MODELS, SECONDS, BYTES = 300, 60, 1e9


def random_model(rng):
    """p from 2 to 8, r from 1 to 4, and log-uniform N, M/N^(p−2) and SNRs."""
    order, dimension = int(rng.integers(2, 9)), round(10 ** rng.uniform(1, 12))
    snrs = np.sort(10 ** rng.uniform(-0.5, 0.5, rng.integers(1, 5)))[::-1]
    return ms.Model(dimension, order, snrs, 10 ** rng.uniform(-3, 6) * dimension ** (order - 2.0))


def region(model):
    if lazy_is_sure(model, ms.GradientFlow()) or model.order == 2:
        return "lazy"
    return "asymptotic" if model.dimension >= smallest_dimension(model.estimators) else "the gap"


def cost(model, seed):
    began = time.process_time()
    outcome = ms.ensemble(model, [seed], workers=1, progress=False).outcome[0]
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return outcome, time.process_time() - began, peak


def main():
    rng, results = np.random.default_rng(2027), defaultdict(list)
    for order, noise in ((2, "lazy"), (3, "asymptotic")):  # load the kernels before forking
        ms.ensemble(ms.Model(1e4, order, (2, 1), 10), 1, noise=noise)
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for seed in range(MODELS):
            model = random_model(rng)
            outcome, seconds, peak = result = pool.apply(cost, (model, seed))
            results[region(model)].append(result)
            if outcome == "failed" or seconds > SECONDS / 6 or peak > BYTES:
                print(
                    f"{model}, {region(model)}: {outcome}, {seconds:.0f} s, {peak / 1e6:.0f} MB",
                    flush=True,
                )
    rows = []
    for name, costs in results.items():
        outcomes, seconds, peaks = map(np.array, zip(*costs, strict=True))
        within = (outcomes != "failed") & (seconds <= SECONDS) & (peaks <= BYTES)
        times = map(duration, (np.median(seconds), seconds.max()))
        rows.append((name, len(costs), within.sum(), *times, f"{peaks.max() / 1e6:.0f}"))
    headers = ("Noise", "Models", "Finish within both", "Median time", "Longest", "Peak MB")
    show("Default runs of random models", headers, rows)
