"""Remark 2.8 and Section 1.3: when separated SNRs give the identity permutation."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from multispike.model.objective import Objective
from multispike.paper.claims.estimates import proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.tensor.setups import (
    NEARLY_ALL,
    NEARLY_ALL_RUNS,
    proven_regime,
    run_past,
    share_check,
    typical_seeds,
    undecided,
)
from multispike.paper.claims.trials import Tables, Trials
from multispike.paper.claims.verdict import Check, Findings, Printed
from multispike.simulation.options import LOOSE
from multispike.support.arrays import Array

DIMENSION, ONE_SNR = 1e8, "equal SNRs"
SMALLEST, LARGEST = 0.2, 3  # γ₂ and γ₁
RATIOS = np.array([1.0, 4, 16, 64])
# Each has an order, and the signs of its starts.
LADDERS = {
    "$p$ = 4": (4, "any"),
    "$p$ = 3, positive diagonal": (3, "diagonal"),
    "$p$ = 3": (3, "any"),
}
IDENTITIES = {"signed": (3, "positive"), "even": (4, "any"), "odd": (3, "diagonal")}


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

    def row(seed: int) -> dict[str, bool]:
        run = run_past(model, seed, -1, fault, **options)
        right = [spike == estimator for spike, estimator in run.recovered]
        return {
            "identity": sum(right) == model.rank,
            "no_swap": all(right),
            "undecided": undecided(run),
        }

    model = proven_regime(DIMENSION, order, (1, 1 / ratio, 1 / ratio**2))
    fault = Objective.of(replace(model, snrs=model.snrs[-1:] * 3)) if flat else None
    options: dict[str, Any] = {"positive": signs == "positive", "keep_path": False, **LOOSE}
    for seed in typical_seeds(lab, model, planned, accept):
        yield partial(row, seed)


def trials(lab: Lab) -> dict[str, Trials]:
    named = {}

    def add(name: str, *settings: Any, flat: bool = False) -> None:
        named[name] = separated_runs(lab.stream(name), *settings, flat=flat)

    for name, (order, signs) in IDENTITIES.items():
        add(f"{name}/fair", order, printed_ratio(order), NEARLY_ALL_RUNS, signs)
        add(f"{name}/flat", order, printed_ratio(order), 20, signs, flat=True)
    add("any signs", 3, printed_ratio(3), 60, "any")
    for name, (order, signs) in LADDERS.items():
        for ratio in RATIOS:
            add(f"ladders/{name} {ratio}", order, ratio, 30, signs)
    return named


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
            band(panel, f"band: {name}", RATIOS, [proportion(runs[panel], 0.05) for runs in ladder])
            for panel in ("identity", "undecided")
        ]
    return stacked(*parts)


def study(lab: Lab) -> Findings:
    tables = lab.run(trials(lab))
    # Section 1.3 names no time, so a wrong pair counts against it, but a late one does not.
    no_swap = proportion(tables["any signs"].no_swap)
    printed = Printed("from a uniform start, no pair off the diagonal", NEARLY_ALL, no_swap)
    checks = [
        identity_check(tables, "signed", "Remark 2.8", "signed Condition 1"),
        identity_check(tables, "even", "Section 1.3", "any signs"),
        replace(identity_check(tables, "odd", "Section 1.3", "positive diagonal"), printed=printed),
    ]
    return Findings(checks, {"separation": figure(tables)})
