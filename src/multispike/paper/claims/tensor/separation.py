"""Remarks 1.8 and 2.8: what separated and equal SNRs recover."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from multispike.methods.catalogue import Langevin
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.tensor.setups import (
    NEARLY_ALL,
    NEARLY_ALL_RUNS,
    SNRS,
    proven_regime,
    run_past,
    share_check,
    typical_seeds,
    undecided,
)
from multispike.paper.claims.trials import Tables, Trials
from multispike.paper.claims.verdict import Check, Findings, Printed
from multispike.simulation.options import LOOSE
from multispike.simulation.run import Run
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

DIMENSION, ONE_SNR = 1e8, "equal SNRs"
SMALLEST, LARGEST = 0.2, 3  # γ₂ and γ₁
SEPARATED, EQUAL = Model(1e6, 2, SNRS, 1e4), Model(1e6, 2, (1, 1, 1), 1e4)
RATIOS, SPAN_SAMPLES = np.array([1.0, 4, 16, 64]), (0.25, 2.0, 8.0, 32.0)
# Each has an order, and the signs of its starts.
LADDERS = {
    "$p$ = 4": (4, "any"),
    "$p$ = 3, positive diagonal": (3, "diagonal"),
    "$p$ = 3": (3, "any"),
}
IDENTITIES = {"signed": (3, "positive"), "even": (4, "any"), "odd": (3, "diagonal")}


def exact(run: Run) -> bool:
    return sum(i == j for i, j in run.recovered) == run.model.rank


def subspace_overlap(run: Run) -> float:
    """The cosine of the largest angle between the spans of the spikes and the estimators."""
    return float(np.linalg.svdvals(run.correlations[-1])[-1])


def row(solve: Callable[..., Run], seed: int) -> dict[str, float]:
    run = solve(seed=seed)
    return {"identity": exact(run), "undecided": undecided(run), "overlap": subspace_overlap(run)}


def matrix_runs(lab: Lab, model: Model, planned: int, *, langevin: bool = False) -> Trials:
    """Langevin dynamics runs on stored tensors of dimension 40, at T = 1/√M."""
    options: dict[str, Any] = LOOSE
    if langevin:
        model, method = replace(model, dimension=40), Langevin(model.samples**-0.5, step=0.05)
        options = {"method": method, "device": "cpu", "threads": 1}
    solve = partial(simulate, model, times=[20], **options)
    return (partial(row, solve, seed) for seed in lab.seeds(planned))


def printed_ratio(order: int) -> float:
    """What Remark 2.8 asks of λᵢ/λᵢ₊₁, with (1 + C₀)/(1 − C₀) = 1.1."""
    return 1.1 * (3 * LARGEST / SMALLEST) ** (order - 2)


def separated_runs(
    lab: Lab, order: int, ratio: float, planned: int, signs: str, *, flat: bool = False
) -> Trials:
    """Sizes meet Condition 1. `signs` is "any", "diagonal" (positive there) or "positive"."""

    def accept(start: Array) -> bool:
        sizes = np.abs(start) * DIMENSION**0.5
        allowed = signs != "diagonal" or start.diagonal().min() > 0
        return bool(allowed and sizes.min() >= SMALLEST and sizes.max() < LARGEST)

    model = proven_regime(DIMENSION, order, (1, 1 / ratio, 1 / ratio**2))
    fault = Objective.of(replace(model, snrs=model.snrs[-1:] * 3)) if flat else None
    options: dict[str, Any] = {"positive": signs == "positive", "keep_path": False, **LOOSE}
    solve = partial(run_past, model, pair=-1, fault=fault, **options)
    for seed in typical_seeds(lab, model, planned, accept):
        yield partial(row, solve, seed)


def trials(lab: Lab) -> dict[str, Trials]:
    named = {}

    def add(name: str, runs: Callable[..., Trials], *settings: Any, **options: bool) -> None:
        named[name] = runs(lab.stream(name), *settings, **options)

    for method in ("flow", "langevin"):
        for name, model, planned in (
            ("separated", SEPARATED, NEARLY_ALL_RUNS),
            ("flat", EQUAL, 20),
            ("equal", EQUAL, NEARLY_ALL_RUNS),
            ("few", replace(EQUAL, samples=4), 12),
        ):
            add(f"{method}/{name}", matrix_runs, model, planned, langevin=method == "langevin")
    for samples in SPAN_SAMPLES:
        add(f"spans/{samples}", matrix_runs, replace(EQUAL, samples=samples), 8)
    for name, (order, signs) in IDENTITIES.items():
        add(f"{name}/fair", separated_runs, order, printed_ratio(order), NEARLY_ALL_RUNS, signs)
        add(f"{name}/flat", separated_runs, order, printed_ratio(order), 30, signs, flat=True)
    add("any signs", separated_runs, 3, printed_ratio(3), 60, "any")
    for name, (order, signs) in LADDERS.items():
        for ratio in RATIOS:
            add(f"ladders/{name} {ratio}", separated_runs, order, ratio, 30, signs)
    return named


def matrix_checks(tables: Tables, method: str, statement: str) -> list[Check]:
    return [
        share_check(
            statement=statement,
            which="with exact recovery, p = 2, λ = (3, 2, 1)",
            event=bool,
            runs=tables[f"{method}/separated"].identity,
            fault=ONE_SNR,
            faulty=tables[f"{method}/flat"].identity,
        ),
        share_check(
            statement=statement,
            which="that recover the subspace to 0.99, p = 2, equal SNRs",
            event=lambda overlap: overlap >= 0.99,
            runs=tables[f"{method}/equal"].overlap,
            fault="M = 4",
            faulty=tables[f"{method}/few"].overlap,
        ),
    ]


def identity_check(tables: Tables, name: str, statement: str, start: str) -> Check:
    order, _ = IDENTITIES[name]
    ratio = printed_ratio(order)
    return share_check(
        statement=statement,
        which=f"with the identity permutation, p = {order}, λᵢ/λᵢ₊₁ = {ratio:.0f}, {start}",
        event=bool,
        runs=tables[f"{name}/fair"].identity,
        fault=ONE_SNR,
        faulty=tables[f"{name}/flat"].identity,
    )


def figure(tables: Tables) -> pd.DataFrame:
    parts = []
    for name in LADDERS:
        ladder = [tables[f"ladders/{name} {ratio}"] for ratio in RATIOS]
        parts += [
            band(panel, name, RATIOS, [proportion(runs[panel]) for runs in ladder])
            for panel in ("identity", "undecided")
        ]
    overlaps = [mean(tables[f"spans/{samples}"].overlap) for samples in SPAN_SAMPLES]
    return stacked(*parts, band("subspace", "equal SNRs", SPAN_SAMPLES, overlaps))


def study(lab: Lab) -> Findings:
    tables = lab.run(trials(lab))
    outline = identity_check(tables, "odd", "Section 1.5", "positive diagonal")
    uniform = proportion(tables["any signs"].identity)
    printed = Printed("separated SNRs suffice from a uniform start", NEARLY_ALL, uniform)
    checks = [
        *matrix_checks(tables, "flow", "Remark 1.8"),
        *matrix_checks(tables, "langevin", "Remark 1.8, under Langevin dynamics"),
        identity_check(tables, "signed", "Remark 2.8", "signed Condition 1"),
        identity_check(tables, "even", "Remark 2.8", "any signs"),
        replace(outline, printed=printed),
    ]
    return Findings(checks, {"separation": figure(tables)})
