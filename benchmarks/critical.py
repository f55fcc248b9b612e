"""The critical limit: its speed, its solver's error, and how fast finite N approaches it."""

import math
import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import multispike as ms
from benchmarks.timing import duration, peak_megabytes, show
from multispike.simulation.critical.limit import checked_race
from multispike.simulation.options import LOOSE

FIGURE_1 = ms.Model(1000, 3, (3, 2, 1), 1000)
DRAWS, TIMED_RUNS = 10_000, 300
# The order, the SNRs, M/N^(p−2), T√M and t/√M.
HALVED = (
    (3, (1,), 0.1, 0, 10),
    (3, (3, 2, 1), 1, 0, 3),
    (3, (1,), 1e4, 0, 10),
    (4, (1,), 0.01, 0, 10),
    (20, (1,), 1e-4, 0, 0.5),
    (3, (1,), 0.1, 0.5, 2),
    (3, (1,), 100, 0.1, 1),
    (4, (1,), 0.01, 3, 0.3),
    (8, (1,), 1e-4, 0.3, 0.5),
)
HALVED_DRAWS = 400_000
# The order, M/N^(p−2), t/√M, the dimensions, and the runs at each. One spike, on exact noise.
APPROACHES = (
    (3, 0.3, 2, (10, 20, 40, 160), 4000),
    (3, 0.3, 20, (10, 20, 40, 160), 2000),
    (4, 0.03, 2, (10, 20, 40), 4000),
)


def processor_time(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def speed():
    ms.critical_limit(FIGURE_1, 10), ms.ensemble(FIGURE_1, 2, workers=1)
    ours = min(processor_time(lambda: ms.critical_limit(FIGURE_1, DRAWS)) for _ in range(3))
    memory = peak_megabytes(f"ms.critical_limit(ms.{FIGURE_1}, {DRAWS})")
    rows = [("`critical_limit`", duration(ours), f"{memory:.0f} MB at the peak")]
    for name, options in (("default", {}), ("loose", LOOSE)):
        some = processor_time(lambda o=options: ms.ensemble(FIGURE_1, TIMED_RUNS, workers=1, **o))
        theirs = some * DRAWS / TIMED_RUNS
        label = f"`ensemble` at {name} tolerances, estimated from {TIMED_RUNS} runs"
        rows.append((label, duration(theirs), f"{theirs / ours:.0f}× slower"))
    show(f"{DRAWS} draws of Figure 1's model", ("Route", "Processor time", ""), rows)


def halving():
    """The shares that have every spike by five times, at the step in use and at half of it."""
    rows, rng = [], np.random.default_rng(0)
    for order, snrs, ratio, heat, end in HALVED:
        model = ms.Model(1e6, order, snrs, f"{ratio} N^(p-2)")
        race = checked_race(model, f"{heat}/M^(1/2)", f"{end} M^(1/2)")
        times = end * np.array([0.01, 0.03, 0.1, 0.3, 1])
        starts = rng.standard_normal((HALVED_DRAWS, len(snrs), len(snrs)))
        whole, half = (
            (each.run(starts, rng)[1].max(1, keepdims=True) <= times).mean(0)
            for each in (race, replace(race, pace=race.pace / 2))
        )
        change = (whole - half)[np.abs(whole - half).argmax()]
        rows.append((order, snrs, ratio, heat, end, f"{whole[-1]:.4f}", f"{change:+.4f}"))
    show(
        f"Halving the step, with standard errors below {math.sqrt(0.5 / HALVED_DRAWS):.4f}",
        ("p", "SNRs", "M/N^(p−2)", "T√M", "t/√M", "Share", "Largest change"),
        rows,
    )


def approach():
    rows, first = [], 0
    for order, ratio, end, dimensions, count in APPROACHES:
        models = [ms.Model(each, order, (1,), f"{ratio} N^(p-2)") for each in dimensions]
        options = {"t_end": f"{end} M^(1/2)"}
        limit = ms.critical_limit(models[0], 100_000, **options).all_found.mean()
        for model in models:
            seeds, first = range(first, first + count), first + count
            found = ms.ensemble(model, seeds, noise="lazy", workers=1, **options, **LOOSE).all_found
            gap = f"{found.mean() - limit:+.3f} ± {found.sem():.3f}"
            rows.append((order, ratio, end, f"{limit:.3f}", model.dimension, gap))
    show(
        "The share recovered on exact noise less the limit's, with standard errors",
        ("p", "M/N^(p−2)", "t/√M", "Limit", "N", "Gap"),
        rows,
    )


@threadpool_limits.wrap(1)
def main():
    speed()
    halving()
    approach()
