"""Theorems 1.2, 1.4 and 1.6, Definition 1.5 and Remark 1.7.

Starts meet Condition 1 in absolute value. At p = 3 runs last twice the last predicted time. At
p = 4 they go on to noise time 10, long after it, so that a pair has every chance to leave again.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from multispike.model import theory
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

ODD, EVEN = proven_regime(1e10, 3), proven_regime(1e8, 4)


def finished(lab: Lab, model: Model, planned: int, fault: Objective | None = None) -> list[Run]:
    return [run_past(model, k, -1, fault, **LOOSE) for k in typical_seeds(lab, model, planned)]


def as_predicted(run: Run) -> bool:
    return set(run.recovered) == set(run.predicted)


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
    flattened = finished(lab.stream("flat"), EVEN, 80, flat(EVEN))
    return [
        check(
            statement="Theorem 1.2",
            which="that recover a permutation, p = 4, N = 10⁸",
            event=complete,
            fault="the weakest spike left out of the drift",
            faulty=finished(lab.stream("left out"), EVEN, 20, with_drift(EVEN, without_last)),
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
            faulty=finished(lab.stream("negated"), EVEN, 20, with_drift(EVEN, -1)),
        ),
    ]


def odd_checks(lab: Lab, runs: list[Run]) -> list[Check]:
    faulty = finished(lab.stream("flat"), ODD, 100, flat(ODD))
    check = partial(share_check, runs=runs, fault=FLAT_DRIFT, faulty=faulty)
    whole = share(runs, lambda run: complete(run) and eliminates(run))
    return [
        check(
            statement="Theorem 1.4(b), Eq. (1.9)",
            which="that recover the greedy selection, which ends with its positive entries, p = 3",
            event=as_predicted,
            printed=Printed("r pairs for any p", NEARLY_ALL, share(runs, complete)),
        ),
        check(
            statement="Theorem 1.6, Definition 1.5",
            which="whose positive pairs arrive in the greedy order and eliminate rivals, p = 3",
            event=eliminates,
            printed=Printed("r pairs, at times of order N^((p−2)/2), for any p", NEARLY_ALL, whole),
        ),
        check(
            statement="Remark 1.7",
            which="with a short selection whose other estimators stay trapped, p = 3",
            event=trapped,
            runs=short(runs),
            fault=NEGATED,
            faulty=short(finished(lab.stream("negated"), ODD, 100, with_drift(ODD, -1))),
        ),
    ]


def first_pair_check(lab: Lab) -> Check:
    def runs(name: str, samples: float, planned: int) -> list[Run]:
        seeds = typical_seeds(lab.stream(name), ODD, planned)
        return [run_past(replace(ODD, samples=samples), seed, 0, **LOOSE) for seed in seeds]

    return share_check(
        statement="Theorem 1.4(a)",
        which="that recover the first predicted pair, p = 3, N = 10¹⁰, M = N^1.5",
        event=lambda run: run.predicted[0] in run.recovered,
        runs=runs("fair", ODD.dimension**1.5, NEARLY_ALL_RUNS),
        fault="M = N^(p−2)/10",
        faulty=runs("fault", ODD.dimension / 10, 100),
    )


def agreement(lab: Lab, largest: list[Run]) -> list[pd.DataFrame]:
    order, sizes = largest[0].model.order, (1e2, 1e4, 1e6, largest[0].model.dimension)
    models = (proven_regime(size, order) for size in sizes[:-1])
    ladder = [*(finished(lab.stream(str(each.dimension)), each, 60) for each in models), largest]
    return [
        band(panel, f"$p$ = {order}", sizes, [share(runs, event) for runs in ladder])
        for panel, event in (("agreement", in_order), ("undecided", undecided))
    ]


def lengths(lab: Lab, odd: list[Run]) -> list[pd.DataFrame]:
    starts, counts = lab.rng.standard_normal((lab.size(20_000), 3, 3)), np.arange(1, 4)
    series = {
        "recovered by the flow": [len(run.recovered) for run in odd],
        "in the greedy selection": [len(theory.predicted_pairs(ODD, start)) for start in starts],
    }
    return [
        band("pairs", name, counts, [proportion(np.equal(found, k)) for k in counts])
        for name, found in series.items()
    ]


def study(lab: Lab) -> Findings:
    odd = finished(lab.stream("odd"), ODD, 600)  # only seven in ten have a short selection
    even = [
        run_on(EVEN, None, seed=seed, t_end=10 * math.sqrt(EVEN.samples), **LOOSE)
        for seed in typical_seeds(lab.stream("even"), EVEN, NEARLY_ALL_RUNS)
    ]
    checks = [
        first_pair_check(lab.stream("first pair")),
        *even_checks(lab.stream("even faults"), even),
        *odd_checks(lab.stream("odd faults"), odd),
    ]
    figure = stacked(
        *agreement(lab.stream("odd ladder"), odd),
        *agreement(lab.stream("even ladder"), even),
        *lengths(lab.stream("lengths"), odd),
    )
    return Findings(
        sorted(checks, key=lambda check: "Remark" in check.statement), {"recovery": figure}
    )
