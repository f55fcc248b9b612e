"""Remarks 1.8 and 2.8: what separated and equal SNRs recover."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from multispike.methods.catalogue import Langevin
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import mean
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.tensor.setups import (
    NEARLY_ALL,
    NEARLY_ALL_RUNS,
    SNRS,
    proven_regime,
    run_past,
    share,
    share_check,
    typical_seeds,
    undecided,
)
from multispike.paper.claims.verdict import Check, Findings, Printed
from multispike.simulation.options import LOOSE
from multispike.simulation.run import Run
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

DIMENSION, ONE_SNR = 1e8, "equal SNRs"
SMALLEST, LARGEST = 0.2, 3  # γ₂ and γ₁
SEPARATED, EQUAL = Model(1e6, 2, SNRS, 1e4), Model(1e6, 2, (1, 1, 1), 1e4)


def exact(run: Run) -> bool:
    return sum(i == j for i, j in run.recovered) == run.model.rank


def subspace_overlap(run: Run) -> float:
    """The cosine of the largest angle between the spans of the spikes and the estimators."""
    return float(np.linalg.svdvals(run.correlations[-1])[-1])


def matrix_runs(lab: Lab, model: Model, planned: int, *, langevin: bool = False) -> list[Run]:
    """Langevin dynamics runs on stored tensors of dimension 40, at T = 1/√M."""
    options: dict[str, Any] = LOOSE
    if langevin:
        model, method = replace(model, dimension=40), Langevin(model.samples**-0.5, step=0.05)
        options = {"method": method, "device": "cpu", "threads": 1}
    return [simulate(model, seed=seed, times=[20], **options) for seed in lab.seeds(planned)]


def matrix_checks(lab: Lab, *, langevin: bool) -> list[Check]:
    def runs(name: str, model: Model, planned: int) -> list[Run]:
        return matrix_runs(lab.stream(name), model, planned, langevin=langevin)

    check = partial(share_check, statement="Remark 1.8" + ", under Langevin dynamics" * langevin)
    return [
        check(
            which="with exact recovery, p = 2, λ = (3, 2, 1)",
            event=exact,
            runs=runs("separated", SEPARATED, NEARLY_ALL_RUNS),
            fault=ONE_SNR,
            faulty=runs("flat", EQUAL, 20),
        ),
        check(
            which="that recover the subspace to 0.99, p = 2, equal SNRs",
            event=lambda run: subspace_overlap(run) >= 0.99,
            runs=runs("equal", EQUAL, NEARLY_ALL_RUNS),
            fault="M = 4",
            faulty=runs("few", replace(EQUAL, samples=4), 12),
        ),
    ]


def printed_ratio(order: int) -> float:
    """What Remark 2.8 asks of λᵢ/λᵢ₊₁, with (1 + C₀)/(1 − C₀) = 1.1."""
    return 1.1 * (3 * LARGEST / SMALLEST) ** (order - 2)


def separated_runs(
    lab: Lab, order: int, ratio: float, planned: int, signs: str, *, flat: bool = False
) -> list[Run]:
    """Sizes meet Condition 1. `signs` is "any", "diagonal" (positive there) or "positive"."""

    def accept(start: Array) -> bool:
        sizes = np.abs(start) * DIMENSION**0.5
        allowed = signs != "diagonal" or start.diagonal().min() > 0
        return bool(allowed and sizes.min() >= SMALLEST and sizes.max() < LARGEST)

    model = proven_regime(DIMENSION, order, (1, 1 / ratio, 1 / ratio**2))
    fault = Objective.of(replace(model, snrs=model.snrs[-1:] * 3)) if flat else None
    options: dict[str, Any] = {"positive": signs == "positive", "keep_path": False, **LOOSE}
    seeds = typical_seeds(lab, model, planned, accept)
    return [run_past(model, seed, -1, fault, **options) for seed in seeds]


def identity_check(lab: Lab, statement: str, order: int, signs: str, start: str) -> Check:
    ratio = printed_ratio(order)
    return share_check(
        statement=statement,
        which=f"with the identity permutation, p = {order}, λᵢ/λᵢ₊₁ = {ratio:.0f}, {start}",
        event=exact,
        runs=separated_runs(lab.stream("fair"), order, ratio, NEARLY_ALL_RUNS, signs),
        fault=ONE_SNR,
        faulty=separated_runs(lab.stream("flat"), order, ratio, 30, signs, flat=True),
    )


def ladders(lab: Lab) -> list[pd.DataFrame]:
    ratios, parts = np.array([1.0, 4, 16, 64]), []
    for name, order, signs in (
        ("$p$ = 4", 4, "any"),
        ("$p$ = 3, positive diagonal", 3, "diagonal"),
        ("$p$ = 3", 3, "any"),
    ):
        ladder = [separated_runs(lab.stream(f"{name} {r}"), order, r, 30, signs) for r in ratios]
        parts += [
            band(panel, name, ratios, [share(runs, event) for runs in ladder])
            for panel, event in (("identity", exact), ("undecided", undecided))
        ]
    return parts


def spans(lab: Lab) -> pd.DataFrame:
    samples = (0.25, 2.0, 8.0, 32.0)
    runs = (matrix_runs(lab.stream(str(m)), replace(EQUAL, samples=m), 8) for m in samples)
    overlaps = [mean([subspace_overlap(run) for run in each]) for each in runs]
    return band("subspace", "equal SNRs", samples, overlaps)


def study(lab: Lab) -> Findings:
    uniform = separated_runs(lab.stream("any signs"), 3, printed_ratio(3), 60, "any")
    outline = identity_check(lab.stream("odd"), "Section 1.5", 3, "diagonal", "positive diagonal")
    printed = Printed(
        "separated SNRs suffice from a uniform start", NEARLY_ALL, share(uniform, exact)
    )
    checks = [
        *matrix_checks(lab.stream("flow"), langevin=False),
        *matrix_checks(lab.stream("langevin"), langevin=True),
        identity_check(lab.stream("signed"), "Remark 2.8", 3, "positive", "signed Condition 1"),
        identity_check(lab.stream("even"), "Remark 2.8", 4, "any", "any signs"),
        replace(outline, printed=printed),
    ]
    figure = stacked(*ladders(lab.stream("ladders")), spans(lab.stream("spans")))
    return Findings(checks, {"separation": figure})
