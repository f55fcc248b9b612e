"""Asymptotic noise against its plain form, and how its cost grows. One thread."""

import functools
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import multispike as ms
from benchmarks.peers.plain_asymptotic import PlainNoise
from benchmarks.timing import duration, median_times, peak_megabytes, show, timed


def lost(order, estimators):
    """Too noisy to recover, and with t as the noise time."""
    return ms.Model(10**6, order, [1] * estimators, 1)


def plain(model, **options):
    """The same solver on the plain noise."""
    problem = ms.prepare(model, noise="asymptotic", **options)
    settings = (problem.noise.rows, np.random.default_rng(0), problem.options.noise_tolerance)
    return ms.solve(replace(problem, noise=PlainNoise(model.dimension, model.order, *settings)))


@threadpool_limits.wrap(1)
def main():
    rows, ours = [], functools.partial(ms.simulate, noise="asymptotic")
    loose = {"tolerance": 1e-4, "noise_tolerance": 1e-3}
    for label, model, options in (
        (
            "p = 4, three lost estimators, to noise time 30",
            ms.Model(1e6, 4, (3, 2, 1), 1e8),
            {"t_end": 1e5},
        ),
        ("p = 4, one, to 300", lost(4, 1), {"t_end": 300}),
        ("p = 10, one, to 100, at ε = 1e-3", lost(10, 1), {"t_end": 100, **loose}),
    ):
        works = [
            functools.partial(each, model, keep_path=False, **options) for each in (ours, plain)
        ]
        new, old = median_times(works, 3)
        rows.append((label, duration(new), duration(old), f"{old / new:.1f}× faster"))
    show("Asymptotic noise", ("Run", "Time", "Plain NumPy", "Ratio"), rows)

    rows = []
    for order, estimators, end in (
        *((order, 1, 30) for order in (3, 4, 8, 20)),
        *((4, estimators, 30) for estimators in (2, 4, 8)),
        *((4, 1, end) for end in (100, 300, 1000)),
        (4, 3, 300),
    ):
        model = lost(order, estimators)
        seconds, run = timed(functools.partial(ours, model, t_end=end, keep_path=False))
        memory = peak_megabytes(f"ms.simulate(ms.{model}, noise='asymptotic', t_end={end})")
        rows.append((order, estimators, end, run.rows, duration(seconds), f"{memory:.0f}"))
    show(
        "Its cost at default tolerances", ("p", "k", "Noise time", "Rows", "Time", "Peak MB"), rows
    )
