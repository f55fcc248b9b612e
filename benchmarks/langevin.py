"""Langevin dynamics with its own steps: what a default run costs, and how accurate it is.

Times are processor times on one thread. Each check of accuracy is repeated at twice the
temperature, which it must fail.
"""

import itertools
import math
import time
from collections import Counter
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import multispike as ms
from benchmarks.peers import batched_langevin
from benchmarks.timing import duration, show

DIMENSIONS = (100, 300, 1000, 10**4, 10**6, 10**9, 10**12)
RATIOS = (1e-4, 0.03, 1, 100)  # M/N^(p−2); at the first, the estimators stay lost
TEMPERATURES = ("1/M", "M^(-3/4)", "M^(-1/2)")
PATHS, MOST_EULER_POINTS = 12, 2900


def spent(work):
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def default_runs():
    rows, everything, seeds = [], [], itertools.count()
    ms.simulate(ms.Model(20, 3, (3, 2, 1), 20), method=ms.Langevin(0.1), threads=1)
    ms.simulate(ms.Model(1e6, 3, (3, 2, 1), 1e6), method=ms.Langevin(1e-3))

    def row(label, runs):
        seconds, stops = [each for each, _ in runs], Counter(str(run.stop) for _, run in runs)
        noises = ", ".join(sorted({run.noise for _, run in runs}))
        gradients = f"{np.median([run.evaluations for _, run in runs]):.0f}"
        ends = ", ".join(f"{count} {stop}" for stop, count in sorted(stops.items()))
        return label, noises, gradients, duration(np.median(seconds)), duration(max(seconds)), ends

    for order, dimension in itertools.product((3, 4), DIMENSIONS):
        runs = []
        for ratio, temperature in itertools.product(RATIOS, TEMPERATURES):
            model = ms.Model(dimension, order, (3, 2, 1), max(ratio * dimension ** (order - 2), 1))
            options = {"method": ms.Langevin(temperature), "seed": next(seeds), "threads": 1}
            runs.append(spent(partial(ms.simulate, model, device="cpu", **options)))
        rows.append(row(f"p = {order}, N = {dimension:g}", runs))
        everything += runs
    headers = "Model", "Noise", "Gradients", "Median", "Slowest", "Stops"
    show("Default Langevin runs, three spikes", headers, [*rows, row("All", everything)])


def random_path(seed):
    """At N = 10¹² a path is its own mean. These start near enough to be seen, and mostly arrive."""
    rng = np.random.default_rng(seed)
    order, size = int(rng.choice([2, 3, 3, 4])), int(rng.choice([1, 1, 2]))
    snrs, weights = rng.uniform(1, 2, (2, size))
    overlaps = [[1, 0.3], [0.3, 1]] if size == 2 and rng.random() < 0.5 else None
    model = ms.Model(1e12, order, snrs, 10 ** rng.uniform(0.5, 2), weights, overlaps)
    start = rng.uniform(0.12, 0.3, size) ** (1 / max(order - 2, 1))
    end = (1 / start.min() + 6) / model.couplings.min()
    options = {"start_correlations": np.diag(start), "times": np.linspace(0, end, 26)}
    options["noise"] = "none" if seed % 4 == 3 else "auto"
    return model, model.samples ** -rng.uniform(0.5, 1), options


def path_row(seed):
    model, temperature, options = random_path(seed)

    def path(heat, steps=None):
        method = ms.Langevin(heat, steps and options["times"][-1] / steps)
        return ms.simulate(model, method=method, **options).correlations

    noiseless = options["noise"] == "none"
    least = 10_000 if noiseless else 200
    coarse, middle, fine = (path(temperature, least * each) for each in (1, 2, 4))
    limit = (8 * fine - 6 * middle + coarse) / 3  # Richardson's, to third order
    hot = np.abs(path(2 * temperature) - limit).max()
    seconds, ours = spent(partial(path, temperature))
    error = np.abs(ours - limit).max()
    steps = 25 * math.ceil(4 * least * np.abs(fine - limit).max() / error / 25)
    if not noiseless:  # it cannot take more
        steps = min(steps, 25 * (MOST_EULER_POINTS // model.estimators // 25))
    theirs, chain = spent(partial(path, temperature, steps))
    peer = steps, f"{np.abs(chain - limit).max():.1e}", duration(theirs), f"{theirs / seconds:.0f}×"
    label = f"p = {model.order}, k = {model.estimators}, "
    label += "no noise" if noiseless else f"M = {model.samples:.0f}"
    return label, f"{error:.1e}", f"{hot:.3f}", duration(seconds), *peer


def paths():
    headers = "Model", "Error", "At 2T", "Time", "Euler steps", "Error", "Time", "Ratio"
    show("Macroscopic paths against the Euler limit", headers, [*map(path_row, range(PATHS))])


def share_rows(label, counts, expected, runs):
    """`counts` gives the spikes that each of so many runs has found, at a multiple of T."""
    ours, hot = counts(1, runs), counts(2, runs // 4)
    for least in sorted({1, expected.max()}):
        share, truth, doubled = ((each >= least).mean() for each in (ours, expected, hot))
        spread = truth * (1 - truth)
        error, hot_error = (
            math.sqrt(spread / len(x) + spread / len(expected)) for x in (ours, hot)
        )
        differences = (
            f"{share - truth:+.3f} ± {error:.3f}",
            f"{doubled - truth:+.3f} ± {hot_error:.3f}",
        )
        yield f"{label}: {least} or more", f"{truth:.3f}", *differences


def small_rows(runs=4000):
    model, temperature, end, rng = ms.Model(10, 3, (2, 1), 5), 0.6, 3, np.random.default_rng(0)
    tensor, threshold = rng.standard_normal((10, 10, 10)), 0.7
    options = {"noise": tensor, "spikes": math.sqrt(10) * np.eye(10, 2), "t_end": end}

    def found(correlations):
        return (correlations >= threshold).any(-1).sum(-1)

    def counts(factor, count):
        method = ms.Langevin(factor * temperature)
        run = partial(ms.simulate, model, method=method, keep_path=False, threads=1, **options)
        return np.array([found(run(seed=seed).correlations[-1]) for seed in range(count)])

    dense = batched_langevin.final_correlations(
        model, tensor, temperature, end, 1000, 2 * runs, rng
    )
    return share_rows("N = 10, two spikes, dense chain", counts, found(dense), runs)


def limit_rows(order, snrs, ratio, heat, noise_time, runs):
    model = ms.Model(1e10, order, snrs, ratio * 1e10 ** (order - 2))
    temperature, end = heat * model.samples**-0.5, noise_time * model.samples**0.5

    def counts(factor, count):
        method = ms.Langevin(factor * temperature)
        return ms.ensemble(model, count, method=method, t_end=end, workers=1).recovered_count

    law = ms.critical_limit(model, 100_000, temperature=temperature, t_end=end)
    label = f"N = 10¹⁰, p = {order}, r = {len(snrs)}, T = {heat}/√M"
    return share_rows(label, counts, law.recovered_count, runs)


def shares():
    rows = [*small_rows(), *limit_rows(3, (1,), 0.1, 0.5, 5, 6000)]
    rows += limit_rows(4, (2, 1), 0.02, 4, 1, 4000)  # only so hot do the shares feel the heat
    show("Shares of runs that find spikes", ("Case", "Expected", "Ours less that", "At 2T"), rows)


def main():
    with threadpool_limits(1):
        default_runs()
        paths()
        shares()
