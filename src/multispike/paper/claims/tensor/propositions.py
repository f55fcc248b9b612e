"""Propositions 2.6 and 2.7 and Lemmas 4.1 to 4.3 as printed, at p = 3.

Starts meet Condition 2 and the signed Condition 1. Time is that of Section 2, which is t/√M.
"""

import math
from functools import partial

import numpy as np
import pandas as pd

from multispike.model import theory
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import stacked
from multispike.paper.claims.tensor.power_laws import paired_exponent, power_law
from multispike.paper.claims.tensor.setups import (
    FLAT_DRIFT,
    NEARLY_ALL,
    NEARLY_ALL_RUNS,
    NEGATED,
    SNRS,
    flat,
    proven_regime,
    run_past,
    share,
    share_check,
    typical_seeds,
    with_drift,
)
from multispike.paper.claims.tensor.stages import (
    eliminated,
    enters_and_stays,
    rival_bound,
)
from multispike.paper.claims.verdict import Check, Findings, Printed, near
from multispike.simulation.options import LOOSE
from multispike.simulation.run import Run
from multispike.support.arrays import Array

MODEL, DIMENSIONS = proven_regime(1e8, 3), np.array([1e6, 1e8, 1e10])
GAP, LARGEST_START = 0.05, 4  # γ/γ₁ and γ₁
# By (1.12), an entry that trails by GAP is at most this large when the leader arrives.
MICROSCOPIC = (0.01, LARGEST_START * (1 + GAP) / GAP)


def separated(start: Array) -> bool:
    entries = np.sort(theory.initialization_matrix(MODEL, np.abs(start)), axis=None)
    small = np.abs(start).max() < LARGEST_START * MODEL.typical_correlation
    return bool(small and (entries[1:] > (1 + GAP) * entries[:-1]).all())


def runs_of(
    lab: Lab, model: Model, planned: int, pair: int = -1, fault: Objective | None = None
) -> list[Run]:
    """To ten times the pair's predicted time, so that it has time to leave again."""
    seeds = typical_seeds(lab, MODEL, planned, separated)
    return [run_past(model, k, pair, fault, factor=10, positive=True, **LOOSE) for k in seeds]


def stage(run: Run, count: int) -> Array:
    """Whether the path is in E_count, at each time."""
    rows, columns = np.transpose(run.predicted[:count])
    rest = np.delete(np.delete(run.correlations, rows, 1), columns, 2)
    scaled, (low, high) = rest / run.model.typical_correlation, MICROSCOPIC
    waiting = ((low <= scaled) & (scaled <= high)).all(axis=(1, 2))
    return eliminated(run, count, rival_bound(run.model), signed=True) & waiting


def entry_time(run: Run, inside: Array) -> float:
    return float(run.times[inside.argmax()]) / math.sqrt(run.model.samples)


def passes_every_stage(run: Run) -> bool:
    times = [entry_time(run, stage(run, count)) for count in (1, 2, 3)]
    return 0 < times[0] < times[1] < times[2]


def weak_recovery_time(run: Run) -> float:
    level = run.model.dimension**-0.25
    return entry_time(run, run.correlations[:, *run.predicted[0]] >= level)


def first_spike_check(lab: Lab) -> Check:
    def stays(run: Run) -> bool:
        return enters_and_stays(eliminated(run, 1, math.inf, signed=True))

    few = Model(1e10, 3, SNRS, "N^1.5")
    return share_check(
        statement="Proposition 2.6",
        which="whose first pair passes 0.99 and stays there, N = 10¹⁰, M = N^1.5",
        event=stays,
        runs=runs_of(lab.stream("fair"), few, NEARLY_ALL_RUNS, 0),
        fault=NEGATED,
        faulty=runs_of(lab.stream("fault"), few, 8, 0, with_drift(few, -1)),
    )


def stage_checks(lab: Lab) -> list[Check]:
    runs = runs_of(lab.stream("fair"), MODEL, NEARLY_ALL_RUNS)
    faulty = runs_of(lab.stream("fault"), MODEL, 40, fault=flat(MODEL))
    check = partial(share_check, runs=runs, fault=FLAT_DRIFT, faulty=faulty)
    staying = share(runs, lambda run: enters_and_stays(stage(run, 2)))
    return [
        check(
            statement="Proposition 2.7",
            which="that enter the set (2.2) and stay there, ε = 0.01, N = 10⁸",
            event=lambda run: enters_and_stays(stage(run, 3)),
        ),
        check(
            statement="Lemma 4.2",
            which="that reach E₁, with the other entries still of size N^(−1/2)",
            event=lambda run: stage(run, 1).any(),
        ),
        check(
            statement="Lemma 4.3",
            which="that pass through E₁, E₂ and E₃ in turn",
            event=passes_every_stage,
            printed=Printed("the flow stays in each Eₖ, such as E₂", NEARLY_ALL, staying),
        ),
    ]


def entry_times(lab: Lab, lemma: str, planned: int) -> Array:
    """As [dimension, seed], from the same starts at each N."""
    table = []
    for size in DIMENSIONS:
        model = Model(size, 3, SNRS, size**1.5) if lemma == "4.1" else proven_regime(size, 3)
        runs = runs_of(lab.stream("starts"), model, planned, 0)
        first = weak_recovery_time if lemma == "4.1" else lambda r: entry_time(r, stage(r, 1))
        table.append([first(run) for run in runs])
    return np.array(table)


def time_check(lab: Lab, lemma: str, power: float, what: str) -> tuple[Check, pd.DataFrame]:
    times = entry_times(lab.stream("fair"), lemma, 30)
    check = Check(
        statement=f"Lemma {lemma}",
        quantity=f"exponent in N of the time to {what}",
        prediction=near(power, allowance=0.01, resolution=0.015),
        estimate=paired_exponent(DIMENSIONS, times),
    )
    return check, power_law("time", f"Lemma {lemma}", DIMENSIONS, times, power)


def study(lab: Lab) -> Findings:
    weak, weak_times = time_check(
        lab.stream("weak"), "4.1", -0.25, "reach N^(−1/4), at M = N^1.5, which is n = 1"
    )
    strong, strong_times = time_check(lab.stream("strong"), "4.2", -0.5, "reach E₁, at M = 100N²")
    checks = [first_spike_check(lab.stream("first")), *stage_checks(lab.stream("stages"))]
    checks = sorted([*checks, weak, strong], key=lambda check: check.statement.split()[-1])
    return Findings(checks, {"propositions": stacked(weak_times, strong_times)})
