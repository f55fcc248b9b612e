"""Theorems 1.2, 1.4 and 1.6, Definition 1.5 and Remark 1.7.

Starts meet Condition 1 in absolute value. At p = 4 runs go on to noise time 10, long after the last
pair, so that it has every chance to leave again. At p = 3 they last twice the last predicted time,
except for Theorem 1.4(b): it only asks that some times exist, so its runs wait for the noise.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from multispike.model import starts, theory
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.tensor.setups import (
    FLAT_DRIFT,
    NEARLY_ALL,
    NEARLY_ALL_RUNS,
    NEGATED,
    complete,
    flat,
    proven_regime,
    run_on,
    run_past,
    selection_is_defined,
    share,
    share_check,
    typical_seeds,
    undecided,
    with_drift,
)
from multispike.paper.claims.tensor.stages import (
    EPSILON,
    eliminated,
    enters_and_stays,
)
from multispike.paper.claims.verdict import Check, Findings, Printed
from multispike.simulation.options import LOOSE
from multispike.simulation.run import Run
from multispike.support.arrays import Array

ODD, EVEN = proven_regime(1e10, 3), proven_regime(1e8, 4)
LONG_WAIT, GENEROUS = 1000, 100  # in units of √M/λᵣ, and of N^((p−2)/2)
# The shares of a run's length at which rivals are checked. Arrivals are timed at every step.
WATCHED = np.geomspace(1e-3, 1, 50)
ENDS_ONLY: dict[str, Any] = {"keep_path": False, **LOOSE}


def finished(lab: Lab, model: Model, planned: int, fault: Objective | None = None) -> list[Run]:
    seeds = typical_seeds(lab, model, planned)
    return [run_past(model, seed, -1, fault, factor=2 * WATCHED, **LOOSE) for seed in seeds]


def patient(lab: Lab, planned: int, noise: str) -> list[Run]:
    """At p = 3, from starts whose greedy selection is defined."""

    def defined(start: Array) -> bool:
        return selection_is_defined(ODD, theory.predicted_pairs(ODD, start))

    end, seeds = LONG_WAIT * math.sqrt(ODD.samples), typical_seeds(lab, ODD, planned, defined)
    return [run_on(ODD, None, seed=seed, t_end=end, noise=noise, **ENDS_ONLY) for seed in seeds]


def as_predicted(run: Run) -> bool:
    return set(run.recovered) == set(run.predicted)


def whole_selection(run: Run) -> bool:
    """The positive pairs, and the one that they force."""
    return complete(run) and set(run.predicted) <= set(run.recovered)


def on_time(run: Run) -> bool:
    """Whether r pairs arrive on the time scale of Theorem 1.6, with a generous constant."""
    latest = GENEROUS * run.model.dimension ** (run.model.order / 2 - 1)
    return np.count_nonzero(run.hitting_times <= latest) == run.model.rank


def in_order(run: Run) -> bool:
    return run.recovered == run.predicted


def eliminates(run: Run) -> bool:
    """Definition 1.5 with ε = ε′, and the pairs in the greedy order."""
    stages = (eliminated(run, k + 1, EPSILON) for k in range(len(run.predicted)))
    return in_order(run) and all(map(enters_and_stays, stages))


def signed_as_at_start(run: Run) -> bool:
    signed = run.correlations[-1] * np.sign(run.start_correlations)
    return all(signed[pair] >= run.threshold for pair in run.predicted)


def trapped(run: Run) -> bool:
    """Whether the estimators without a predicted pair are still near the equator."""
    left = np.delete(run.correlations[-1], [j for _, j in run.predicted], axis=1)
    return bool(np.abs(left).max() < 10 * run.model.typical_correlation)


def short(runs: list[Run]) -> list[Run]:
    return [run for run in runs if len(run.predicted) < run.model.rank]


def even_checks(lab: Lab, runs: list[Run]) -> list[Check]:
    check, without_last = partial(share_check, runs=runs), np.array([[1], [1], [0]])
    flattened = finished(lab.stream("flat"), EVEN, 50, flat(EVEN))
    return [
        check(
            statement="Theorem 1.2",
            which="that recover a permutation, p = 4, N = 10⁸",
            event=complete,
            fault="the weakest spike left out of the drift",
            faulty=finished(lab.stream("left out"), EVEN, 8, with_drift(EVEN, without_last)),
        ),
        check(
            statement="Theorem 1.4(b)",
            which="that recover the greedy selection, p = 4",
            event=as_predicted,
            fault=FLAT_DRIFT,
            faulty=flattened,
        ),
        check(
            statement="Theorem 1.6, Definition 1.5",
            which="whose pairs arrive in the greedy order and eliminate rivals for good, p = 4",
            event=eliminates,
            fault=FLAT_DRIFT,
            faulty=flattened,
        ),
        check(
            statement="Remark 1.7",
            which="whose pairs keep the sign of their start, p = 4",
            event=signed_as_at_start,
            fault=NEGATED,
            faulty=finished(lab.stream("negated"), EVEN, 8, with_drift(EVEN, -1)),
        ),
    ]


def odd_checks(lab: Lab, runs: list[Run]) -> list[Check]:
    waited = patient(lab.stream("patient"), 600, "asymptotic")  # one in a hundred waits longer
    printed = f"r pairs at times of order N^((p−2)/2), here within {GENEROUS} times that"
    return [
        share_check(
            statement="Theorem 1.4(b)",
            which="that recover the greedy selection, where it is defined, "
            f"by t = {LONG_WAIT}·√M/λᵣ, p = 3",
            event=whole_selection,
            runs=waited,
            fault="noise left out",
            faulty=patient(lab.stream("no noise"), 30, "none"),
        ),
        share_check(
            statement="Theorem 1.6, at odd order",
            which="whose positive pairs arrive in the greedy order and eliminate rivals, p = 3",
            event=eliminates,
            runs=runs,
            fault=FLAT_DRIFT,
            faulty=finished(lab.stream("flat"), ODD, 40, flat(ODD)),
            printed=Printed(printed, NEARLY_ALL, share(waited, on_time)),
        ),
        share_check(
            statement="Remark 1.7",
            which="with a short selection whose other estimators stay trapped, p = 3",
            event=trapped,
            runs=short(runs),
            fault=NEGATED,
            faulty=short(finished(lab.stream("negated"), ODD, 40, with_drift(ODD, -1))),
        ),
    ]


def first_pair_check(lab: Lab) -> Check:
    model, seeds = (
        replace(ODD, samples=ODD.dimension**1.5),
        typical_seeds(lab, ODD, NEARLY_ALL_RUNS),
    )
    return share_check(
        statement="Theorem 1.4(a)",
        which="that recover the first predicted pair, p = 3, N = 10¹⁰, M = N^1.5",
        event=lambda run: run.predicted[0] in run.recovered,
        runs=[run_past(model, seed, 0, **ENDS_ONLY) for seed in seeds],
    )


def agreement(lab: Lab, largest: list[Run]) -> list[pd.DataFrame]:
    order, sizes = largest[0].model.order, (1e2, 1e4, 1e6, largest[0].model.dimension)
    models = (proven_regime(size, order) for size in sizes[:-1])
    smaller = (finished(lab.stream(str(each.dimension)), each, 60) for each in models)
    ladder = [*smaller, largest]
    return [
        band(panel, f"$p$ = {order}", sizes, [share(runs, event) for runs in ladder])
        for panel, event in (("agreement", in_order), ("undecided", undecided))
    ]


def lengths(lab: Lab, odd: list[Run]) -> list[pd.DataFrame]:
    drawn, counts = (starts.start_correlations(ODD, k) for k in lab.seeds(5000)), np.arange(1, 4)
    series = {
        "recovered by the flow": [len(run.recovered) for run in odd],
        "in the greedy selection": [len(theory.predicted_pairs(ODD, start)) for start in drawn],
    }
    return [
        band("pairs", name, counts, [proportion(np.equal(found, k)) for k in counts])
        for name, found in series.items()
    ]


def study(lab: Lab) -> Findings:
    odd = finished(lab.stream("odd"), ODD, 480)  # only seven in ten have a short selection
    even = [
        run_on(EVEN, None, seed=seed, times=10 * math.sqrt(EVEN.samples) * WATCHED**3, **LOOSE)
        for seed in typical_seeds(lab.stream("even"), EVEN, NEARLY_ALL_RUNS)
    ]
    checks = [
        first_pair_check(lab.stream("first pair")),
        *even_checks(lab.stream("even faults"), even),
        *odd_checks(lab.stream("odd checks"), odd),
    ]
    figure = stacked(
        *agreement(lab.stream("odd ladder"), odd),
        *agreement(lab.stream("even ladder"), even),
        *lengths(lab.stream("lengths"), odd),
    )
    return Findings(
        sorted(checks, key=lambda check: "Remark" in check.statement), {"recovery": figure}
    )
