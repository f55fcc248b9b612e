"""At the smallest N that it serves, asymptotic noise recovers as lazy noise does.

`benchmarks/bias.py` repeats this with more seeds and longer runs.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from multispike.model.spiked import Model
from multispike.noise.asymptotic import SMALLEST_DIMENSION
from multispike.paper.claims.estimates import distance_between, mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.options import LOOSE
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

ORDERS = (3, 4)
END, FAULT = 3.0, "M divided by 100"  # in noise time of the weaker estimator


def contested(dimension: int, order: int, snrs: tuple[float, ...] = (2, 1)) -> Model:
    """At the critical M, where the noise decides about half of the runs."""
    return Model(dimension, order, snrs, float(dimension) ** (order - 2))


def arrivals(model: Model, seeds: Sequence[int], noise: str, end: float) -> Array:
    """When the first and the last spike were found, as [seed, 2]; infinite if not by `end`."""
    runs = (
        simulate(model, seed=s, noise=noise, t_end=end, keep_path=False, **LOOSE) for s in seeds
    )
    return np.sort([run.hitting_times.min(axis=1) for run in runs])


def trials(lab: Lab) -> dict[str, Trials]:
    def row(model: Model, seed: int, noise: str, end: float) -> Array:
        return arrivals(model, [seed], noise, end)[0]

    named: dict[str, Trials] = {}
    for order in ORDERS:
        model, seeds = contested(SMALLEST_DIMENSION, order), lab.stream(f"p = {order}").seeds(900)
        end, noisy = END * math.sqrt(model.samples), replace(model, samples=model.samples / 100)
        for noise in ("lazy", "asymptotic"):
            named[f"{noise} {order}"] = [partial(row, model, k, noise, end) for k in seeds]
        few = seeds[: len(seeds) // 2]
        named[f"fault {order}"] = [partial(row, noisy, k, "asymptotic", end) for k in few]
    return named


def study(lab: Lab) -> Findings:
    tables, checks, parts, times = lab.run(trials(lab)), [], [], END * np.geomspace(0.01, 1, 9)
    for order in ORDERS:
        model = contested(SMALLEST_DIMENSION, order)
        lazy, ours, faulty = (
            tables[f"{kind} {order}"].to_numpy() for kind in ("lazy", "asymptotic", "fault")
        )
        unit, few = math.sqrt(model.samples), len(faulty)
        found = [np.isfinite(each[:, 1]).astype(int) for each in (lazy, ours, faulty)]
        where = f"p = {order}, N = {model.dimension}"
        checks += [
            Check(
                statement="Asymptotic noise: shares",
                quantity=f"share of runs that recover, less that of lazy noise, {where}",
                prediction=near(0, resolution=0.18),
                estimate=mean(found[1] - found[0]),
                fault=FAULT,
                control=mean(found[2] - found[0][:few]),
            ),
            Check(
                statement="Asymptotic noise: hitting times",
                quantity=f"Kolmogorov distance of hitting times from lazy noise, {where}",
                prediction=near(0, resolution=0.23),
                estimate=distance_between(ours, lazy),
                fault=FAULT,
                control=distance_between(faulty, lazy),
            ),
        ]
        for place, (name, each) in enumerate(
            (("lazy", lazy), ("asymptotic", ours), (FAULT, faulty))
        ):
            shares = [proportion(each[:, 1] <= time * unit) for time in times]
            parts.append(band(f"last: $p$ = {order}", name, times * 1.08 ** (place - 1), shares))
    return Findings(checks, {"asymptotic_against_lazy": stacked(*parts)})
