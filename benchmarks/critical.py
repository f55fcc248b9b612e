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
    (3, (3, 2, 1), 1, 0, 10),
    (3, (1,), 1e4, 0, 10),
    (4, (1,), 0.01, 0, 30),
    (20, (1,), 1e-4, 0, 1),
    (3, (1,), 0.1, 0.5, 3),
    (3, (1,), 100, 0.1, 1),
    (4, (1,), 0.01, 3, 0.5),
    (8, (1,), 1e-4, 0.3, 1),
)
HALVED_DRAWS = 1_000_000
# The order, M/N^(p−2), the dimensions, and the runs at each. Exact noise, SNRs 2 and 1, t = 2√M.
APPROACHES = ((3, 1.0, (10, 30, 100, 1000), 6000), (4, 0.1, (10, 20, 50), 6000))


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
    rows = []
    for order, ratio, dimensions, count in APPROACHES:
        models = [ms.Model(each, order, (2, 1), f"{ratio} N^(p-2)") for each in dimensions]
        events, end = ["all_found", "first_found", "as_predicted"], "2 M^(1/2)"
        limit = ms.critical_limit(models[0], 400_000, t_end=end)[events].mean()
        rows.append((order, "∞", *(f"{share:.3f}" for share in limit)))
        for model in models:
            seeds = range(count * len(rows), count * (len(rows) + 1))
            runs = ms.ensemble(model, seeds, t_end=end, noise="lazy", workers=1, **LOOSE)[events]
            gaps = zip(runs.mean() - limit, runs.sem(), strict=True)
            rows.append((order, model.dimension, *(f"{a:+.3f} ± {b:.3f}" for a, b in gaps)))
    show(
        "Exact noise less the limit, with standard errors",
        ("p", "N", "Every spike", "First pair", "Greedy selection"),
        rows,
    )


@threadpool_limits.wrap(1)
def main():
    speed()
    halving()
    approach()
