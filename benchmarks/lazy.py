"""Lazy noise against the simulator with explicit features, and how its cost grows."""

import contextlib
import functools
import math
import statistics

import numpy as np
from threadpoolctl import threadpool_limits

import multispike as ms
from benchmarks.peers import explicit_lazy
from benchmarks.timing import duration, peak_megabytes, show, timed

EQUAL_ACCURACY = {"tolerance": 1e-5, "noise_tolerance": 1e-4}


def critical(dimension, order, rank):
    """The model at M = N^(p−2), and twice the time scale N^((p−2)/2)."""
    model = ms.Model(dimension, order, np.linspace(3, 1, rank), dimension ** (order - 2))
    return model, 2 * dimension ** (order / 2 - 1) if order > 2 else 10


def ours(model, end, seed, **options):
    return ms.simulate(model, seed=seed, noise="lazy", times=np.linspace(0, end, 201), **options)


def peer(model, end, seed):
    rng, sizes = np.random.default_rng(seed), (model.dimension, model.order)
    start = explicit_lazy.compact_uniform_start(
        model.dimension, model.rank, 100 * model.rank + 100, rng
    )
    noise = explicit_lazy.LazyNoise(*sizes, start, rng, EQUAL_ACCURACY["noise_tolerance"])
    times = np.linspace(0, end, 201)
    explicit_lazy.flow(noise, start, np.array(model.snrs), *sizes[::-1], model.samples, times)


def median_seconds(simulator, model, end, seeds):
    """The median time, and the runs. Seeds that outgrow the memory limit count as slowest."""
    simulator(*critical(100, 3, 1), 0)  # compiles
    times, runs = [math.inf] * seeds, {}
    for number in range(seeds):
        with contextlib.suppress(MemoryError):
            times[number], runs[100 + number] = timed(
                functools.partial(simulator, model, end, 100 + number)
            )
    return statistics.median(times), runs


@threadpool_limits.wrap(1)
def main():
    rows = []
    for order, rank, seeds in ((3, 3, 15), (4, 3, 5), (3, 10, 1)):
        case = (*critical(1000, order, rank), seeds)
        seconds = median_seconds(functools.partial(ours, **EQUAL_ACCURACY), *case)[0]
        explicit = median_seconds(peer, *case)[0]
        ratio = f"{explicit / seconds:.1f}× faster"
        rows.append((order, rank, duration(seconds), duration(explicit), ratio))
    show(
        "Lazy noise at ε = 1e-4, N = 1000, one thread",
        ("p", "r", "Time", "Explicit features", "Ratio"),
        rows,
    )

    cases = [
        *(critical(dimension, 3, 3) for dimension in (10**3, 10**12)),
        *(critical(1000, order, 3) for order in (2, 4, 5)),
        *(critical(1000, 3, rank) for rank in (1, 5, 10)),
    ]
    # Too noisy to recover, so that the path wanders for the whole of the noise time λ₁t/√M.
    cases += [(ms.Model(10**6, 3, (3, 2, 1), 9), end) for end in (3, 10, 30, 100)]
    headers = ("N", "p", "r", "Noise time", "Rows", "Time", "Peak MB", "Seeds within the limit")
    show("Lazy noise at default tolerances", headers, [cost_row(*case) for case in cases])
    loose = cost_row(*critical(1000, 5, 3), tolerance=1e-4, noise_tolerance=1e-3)
    show("Lazy noise at the tolerances for ensembles", headers, [loose])


def cost_row(model, end, **options):
    seeds = 15 if model.rank * model.order <= 12 and model.samples != 9 else 5
    seconds, runs = median_seconds(functools.partial(ours, **options), model, end, seeds)
    typical = sorted(runs.values(), key=lambda run: run.rows)[len(runs) // 2]
    memory = peak_megabytes(
        f"ms.simulate(ms.{model}, seed={typical.seed}, noise='lazy', t_end={end}, **{options})"
    )
    sizes = f"{model.dimension:g}", model.order, model.rank
    noise_time = f"{model.snrs[0] * end / model.samples**0.5:.3g}"
    return (
        *sizes,
        noise_time,
        typical.rows,
        duration(seconds) if seconds < math.inf else "over the limit",
        f"{memory:.0f}",
        f"{len(runs)} of {seeds}",
    )
