"""Theorems 1.2, 1.4 and 1.6, Propositions 2.6 and 2.7, and Remark 1.7.

Starts meet Condition 1 in absolute value, and runs last twice the last predicted time.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from multispike.model import theory
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.tensor.setups import (
    proven_regime,
    run_past,
    typical_seeds,
    with_drift,
)
from multispike.paper.claims.verdict import ALMOST_ALWAYS, Check, Findings, Printed
from multispike.simulation.options import LOOSE
from multispike.simulation.outcomes import Outcome
from multispike.simulation.run import Run

ODD, EVEN = proven_regime(1e10, 3), proven_regime(1e8, 4)
FLAT_DRIFT, TOO_NOISY = "drift that ignores the SNRs", "M = N^(p−2)/10"
NEGATED = "drift of the wrong sign"


def finished(
    lab: Lab, model: Model, planned: int, fault: Objective | None = None, pair: int = -1
) -> list[Run]:
    seeds = typical_seeds(lab, model, planned)
    return [run_past(model, seed, pair, fault, keep_path=False, **LOOSE) for seed in seeds]


def share(runs: list[Run], event: Callable[[Run], object]) -> Estimate:
    return proportion([bool(event(run)) for run in runs])


def complete(run: Run) -> bool:
    return run.outcome is Outcome.RECOVERED


def as_predicted(run: Run) -> bool:
    return set(run.recovered) == set(run.predicted)


def in_order(run: Run) -> bool:
    return run.recovered == run.predicted


def first_found(run: Run) -> bool:
    return run.predicted[0] in run.recovered


def signed_as_at_start(run: Run) -> bool:
    signed = run.correlations[-1] * np.sign(run.start_correlations)
    return all(signed[pair] >= run.threshold for pair in run.predicted)


def in_target_set(run: Run, sizes: Callable[[float], float] = abs) -> bool:
    """R(ε) of (2.2), with ε = 0.01 and constant 1."""
    rest, dimension = np.abs(run.correlations[-1]), run.model.dimension
    rest[tuple(np.transpose(run.predicted))] = 0
    bound = dimension ** (-(run.model.order - 1) / 4) / math.sqrt(math.log(dimension))
    return rest.max() <= bound and all(
        sizes(run.correlations[-1][each]) >= 0.99 for each in run.predicted
    )


def trapped(run: Run) -> bool:
    """Whether the estimators without a predicted pair are still near the equator."""
    left = np.delete(run.correlations[-1], [j for _, j in run.predicted], axis=1)
    return bool(np.abs(left).max() < 10 * run.model.typical_correlation)


def study(lab: Lab) -> Findings:
    def flat(model: Model) -> Objective:
        return with_drift(model, model.order * 4 / model.couplings)

    def noisy(model: Model) -> Objective:
        return Objective.of(replace(model, samples=model.dimension ** (model.order - 2) / 10))

    def incomplete(runs: list[Run]) -> list[Run]:
        return [run for run in runs if len(run.predicted) < run.model.rank]

    odd, even = finished(lab, ODD, 400), finished(lab, EVEN, 400)
    flat_odd, flat_even = finished(lab, ODD, 80, flat(ODD)), finished(lab, EVEN, 80, flat(EVEN))
    weak_even = finished(lab, EVEN, 40, with_drift(EVEN, 0.25))
    above = replace(ODD, samples=ODD.dimension**1.5)
    negated = finished(lab, ODD, 100, with_drift(ODD, -1))
    weak = "drift four times too weak"

    def check(
        statement: str,
        quantity: str,
        event: Callable[[Run], object],
        runs: list[Run],
        fault: str,
        faulty: list[Run],
        printed: tuple[str, Callable[[Run], object]] | None = None,
    ) -> Check:
        original = Printed(printed[0], ALMOST_ALWAYS, share(runs, printed[1])) if printed else None
        estimate, control = share(runs, event), share(faulty, event)
        return Check(
            statement=statement,
            quantity=f"share of runs {quantity}",
            prediction=ALMOST_ALWAYS,
            estimate=estimate,
            fault=fault,
            control=control,
            printed=original,
        )

    checks = [
        check(
            "Theorem 1.2",
            "that recover a permutation, p = 4, N = 10⁸",
            complete,
            even,
            weak,
            weak_even,
        ),
        check(
            "Theorem 1.4(a), Proposition 2.6",
            "that recover the first predicted pair, p = 3, N = 10¹⁰, M = N^1.5",
            first_found,
            finished(lab, above, 300, pair=0),
            TOO_NOISY,
            finished(lab, ODD, 150, noisy(ODD), pair=0),
        ),
        check(
            "Theorem 1.4(b)",
            "that recover the greedy selection, p = 4",
            as_predicted,
            even,
            FLAT_DRIFT,
            flat_even,
        ),
        check(
            "Theorem 1.4(b), Eq. (1.9)",
            "that recover the greedy selection, which ends with its positive entries, p = 3",
            as_predicted,
            odd,
            FLAT_DRIFT,
            flat_odd,
            ("r pairs for any p", complete),
        ),
        check(
            "Theorem 1.6",
            "whose pairs arrive in the greedy order, p = 3",
            in_order,
            odd,
            FLAT_DRIFT,
            flat_odd,
        ),
        check(
            "Theorem 1.6",
            "whose pairs arrive in the greedy order, p = 4",
            in_order,
            even,
            FLAT_DRIFT,
            flat_even,
        ),
        check(
            "Propositions 2.6, 2.7",
            "that end in the set (2.2) with |m| for m, p = 4",
            in_target_set,
            even,
            weak,
            weak_even,
            ("m ≥ 1 − ε at even p", lambda run: in_target_set(run, float)),
        ),
        check(
            "Remark 1.7",
            "whose pairs keep the sign of their start, p = 4",
            signed_as_at_start,
            even,
            NEGATED,
            finished(lab, EVEN, 30, with_drift(EVEN, -1)),
        ),
        check(
            "Remark 1.7",
            "with a short selection whose other estimators stay trapped, p = 3",
            trapped,
            incomplete(odd),
            NEGATED,
            incomplete(negated),
        ),
    ]
    sizes, counts = (1e2, 1e4, 1e6), (1, 2, 3)
    parts = [
        band(
            "agreement",
            f"$p$ = {model.order}",
            (*sizes, model.dimension),
            [
                share(each, in_order)
                for each in (
                    *(finished(lab, proven_regime(size, model.order), 150) for size in sizes),
                    runs,
                )
            ],
        )
        for model, runs in ((ODD, odd), (EVEN, even))
    ]
    starts = lab.rng.standard_normal((lab.size(20_000), 3, 3))
    lengths = np.array([len(theory.predicted_pairs(ODD, start)) for start in starts])
    found = np.array([len(run.recovered) for run in odd])
    parts += [
        band("pairs", "recovered by the flow", counts, [proportion(found == k) for k in counts]),
        band(
            "pairs",
            "in the greedy selection",
            np.add(counts, 0.08),
            [proportion(lengths == k) for k in counts],
        ),
    ]
    return Findings(checks, {"recovery": stacked(*parts)})
