"""Default runs of random models, each in a process of its own, and a sweep across two noises."""

import multiprocessing
import resource
import time

import numpy as np
import pandas as pd

import multispike as ms
from benchmarks.timing import duration, show
from multispike.simulation.options import LOOSE

MODELS, SECONDS = 300, 5
DIMENSIONS, SEEDS = (20, 50, 100, 206, 207, 1000, 10**4, 10**6), 400  # the noise changes at 207


def random_model(rng):
    """p from 2 to 8, r from 1 to 4, and log-uniform N, M/N^(p−2) and SNRs."""
    order, dimension = int(rng.integers(2, 9)), round(10 ** rng.uniform(1, 12))
    snrs = np.sort(10 ** rng.uniform(-0.5, 0.5, rng.integers(1, 5)))[::-1]
    return ms.Model(dimension, order, snrs, 10 ** rng.uniform(-3, 6) * dimension ** (order - 2.0))


def cost(model, seed):
    began = time.process_time()
    run = ms.simulate(model, seed=seed, threads=1, keep_path=False)
    seconds, usage = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF)
    return run.noise, str(run.stop), seconds, 1024 * usage.ru_maxrss / 1e6


def random_models():
    rng, results = np.random.default_rng(2027), []
    for order, noise in ((2, "lazy"), (3, "asymptotic")):  # load the kernels before forking
        ms.simulate(ms.Model(1e4, order, (2, 1), 10), noise=noise)
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for seed in range(MODELS):
            model = random_model(rng)
            noise, stop, seconds, _ = result = pool.apply(cost, (model, seed))
            results.append(result)
            if stop == "budget" or seconds > SECONDS:
                print(f"{model}, {noise}: {stop} after {seconds:.1f} s", flush=True)
    table, rows = pd.DataFrame(results, columns=["noise", "stop", "seconds", "peak"]), []
    stops = "arrived", "stationary", "horizon", "budget"
    for noise, runs in table.groupby("noise"):
        counts = ((runs.stop == stop).sum() for stop in stops)
        times = duration(runs.seconds.median()), duration(runs.seconds.max())
        rows.append((noise, len(runs), *counts, *times, f"{runs.peak.max():.0f}"))
    headers = "Noise", "Models", *stops, "Median time", "Longest", "Peak MB"
    show("Default runs of random models", headers, rows)


def across_the_change():
    rows = []
    for dimension in DIMENSIONS:
        model = ms.Model(dimension, 4, (2, 1), "0.05 N^2")
        runs = ms.ensemble(model, SEEDS, workers=1, progress=False, **LOOSE)
        events = runs.all_found, runs.first_found
        shares = (f"{each.mean():.2f} ± {each.sem():.2f}" for each in events)
        rows.append((dimension, runs.noise[0], *shares))
    show("Shares across N", ("N", "Noise", "Both spikes", "The first spike"), rows)


def main():
    random_models()
    across_the_change()
